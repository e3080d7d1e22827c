//! What a well-defined program does, and how to get a function's whole return value out of it.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;
use nub_model::{Exit, Program, SourceFile};

use crate::dialect;
use crate::process::Output;

const MARKER: &str = "nub-return";
/// The name that the program's own `main` gets beside the harness.
pub(super) const RENAME_MAIN: &str = "-Dmain=nub_case_main";

#[derive(Clone, Debug)]
pub struct Behaviour {
    pub exit: Exit,
    pub output: Vec<u8>,
    /// Set when a top function was called.
    pub value: Option<ReturnValue>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReturnValue {
    /// Not sign-extended.
    pub bits: u64,
    pub bytes: u32,
    pub is_signed: bool,
}

impl ReturnValue {
    /// `value` cut to this width.
    pub fn truncate(self, value: u64) -> u64 {
        value & (u64::MAX >> (64 - 8 * self.bytes.clamp(1, 8)))
    }

    pub fn c_type(self) -> String {
        let size = match self.bytes {
            1 => "char",
            2 => "short",
            4 => "int",
            _ => "long long",
        };
        format!("{} {size}", if self.is_signed { "signed" } else { "unsigned" })
    }
}

impl Behaviour {
    pub(crate) fn of(output: Output) -> Self {
        Self { exit: output.exit, value: read_value(&output.stdout), output: output.stdout, elapsed: output.elapsed }
    }

    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.exit == other.exit && self.output == other.output
    }

    /// One line for people.
    pub fn describe(&self) -> String {
        const LONGEST: usize = 200;
        if let Some(value) = self.value {
            return format!("{:#x}", value.bits);
        }
        let text = self.output.trim_ascii_end();
        let shown = match text.len().checked_sub(LONGEST) {
            Some(start @ 1..) => format!("...{:?} ({} bytes)", text[start..].as_bstr(), self.output.len()),
            _ => format!("{:?}", text.as_bstr()),
        };
        format!("printed {shown} and {}", crate::ending(self.exit))
    }
}

fn read_value(output: &[u8]) -> Option<ReturnValue> {
    let (_, report) = output.rsplit_once_str(MARKER)?;
    let numbers: Option<Vec<u64>> = report.fields().map(|field| field.to_str().ok()?.parse().ok()).collect();
    let [bits, bytes @ 1..=8, is_signed] = numbers?[..] else { return None };
    let value = ReturnValue { bits, bytes: bytes as u32, is_signed: is_signed == 1 };
    Some(ReturnValue { bits: value.truncate(bits), ..value })
}

/// `program` with a `main` that prints what `top` returns, at the end of the file that defines `top`.
pub(super) fn with_harness(program: &Program, top: &str) -> Program {
    let definition = regex::bytes::Regex::new(&format!(r"\b{}\s*\([^;{{]*\{{", regex::escape(top))).expect("escaped");
    let home: Option<PathBuf> = dialect::sources(program)
        .find(|file| definition.is_match(&file.bytes))
        .or(dialect::sources(program).next())
        .map(|file| file.path.clone());
    let call = if top == "main" { "nub_case_main()".to_owned() } else { format!("{top}()") };
    // The `| 0` refuses a result that is no integer.
    let harness = format!(
        "\n#undef main\n#line 1 \"<nub's call of {top}>\"\nint main(void) {{\n  \
         __builtin_printf(\"\\n{MARKER} %llu %d %d\\n\", (unsigned long long)({call} | 0), (int)sizeof({call}), \
         (__typeof__({call}))-1 < 0);\n  return 0;\n}}\n"
    );
    let extend = |file: &SourceFile| match Some(&file.path) == home.as_ref() {
        true => SourceFile::new(&file.path, [&file.bytes, harness.as_bytes()].concat()),
        false => file.clone(),
    };
    Program { files: program.files.iter().map(extend).collect() }
}
