//! The benchmark's compiler, pcc with faulty peepholes, set up with a few faults of a test's choosing.

use crate::support::Folder;

const DRIVER: &str = include_str!("../../benches/triage/seeded.sh");

/// Each is a pass's name and a sed script.
pub type Fault = (&'static str, &'static str);

pub const SHIFT: Fault = ("shifts", r"s/\tsarl /\tshrl /g");
pub const EXTENSION: Fault = ("casts", r"s/\tmovzwl /\tmovswl /g");
pub const NEGATION: Fault = ("arithmetic", r"s/\tnegq /\tnotq /g");

impl Folder {
    pub fn seeded_compiler(&self, home: &str, faults: &[Fault]) {
        let _ = std::fs::remove_dir_all(self.path(&format!("{home}/passes")));
        self.write(&format!("{home}/cc"), DRIVER);
        self.write(&format!("{home}/passes/none.sed"), "");
        faults.iter().for_each(|(pass, script)| self.write(&format!("{home}/passes/{pass}.sed"), script));
    }

    /// The tool `cc`, with versions 1, 2 and so on.
    pub fn seeded_tool(&self, extra: &str, versions: &[&[Fault]]) {
        let mut profile = format!(
            "[tools.cc]\nprogram = '{{build}}/cc'\nsteps = [{{ name = 'co-simulation', run = '{{program}} {{flags}} {{source}}' }}]\n\
             signature = [{{ pattern = 'the results differ', outcome = 'mismatch', generic = true }}]\n{extra}\n"
        );
        for (faults, name) in versions.iter().zip(1..) {
            self.seeded_compiler(&format!("v{name}"), faults);
            profile += &format!("[[tools.cc.versions]]\nname = '{name}'\nvariables.build = '{{here}}/v{name}'\n");
        }
        self.write("nub.toml", profile);
    }

    /// Writes each case as a program that prints its statements' results. `s`, `w` and `l` hold telling values.
    pub fn seeded_cases(&self, cases: &[(&str, &str)]) {
        for (name, statements) in cases {
            let inputs = "int s = -80, i, j; unsigned short w = 50000; long l = 7, m;";
            let main = format!("int main(void) {{ {statements} printf(\"%d %d %ld\\n\", i, j, m); return 0; }}");
            self.write(&format!("{name}.c"), format!("int printf(const char *, ...);\n{inputs}\n{main}\n"));
        }
    }
}
