//! Replaces home paths, user and host names, addresses and licence servers.
//!
//! Names are learned from this machine and from places where logs print them, then replaced wherever they stand.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use nub_languages::lexer::{Lexing, Source, TokenKind};
use nub_model::SourceFile;
use nub_triage::campaign::overview::{Bug, Overview};
use rayon::prelude::*;
use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::entry::{Entry, language};
use crate::text::one_line;

/// Whose traces to remove.
#[derive(Clone, Debug, Default)]
pub struct Privacy {
    pub is_off: bool,
    pub home: Option<String>,
    pub users: Vec<String>,
    pub hosts: Vec<String>,
    /// Anything else, such as a product's name. These are replaced in identifiers too.
    pub words: Vec<String>,
}

impl Privacy {
    pub fn of_this_machine() -> Self {
        let variables = |names: &[&str]| names.iter().filter_map(|name| std::env::var(name).ok()).collect::<Vec<_>>();
        let mut hosts = variables(&["HOSTNAME"]);
        hosts.push(rustix::system::uname().nodename().to_string_lossy().into_owned());
        let (home, users) = (variables(&["HOME"]).pop(), variables(&["USER", "LOGNAME", "SUDO_USER"]));
        Self { home, users, hosts, ..Self::default() }
    }
}

/// Accounts and machines with these names identify nobody, and the words are common in logs.
const IMPERSONAL: &str = "admin build builder ci debian dev docker error home host linux local localhost none root \
                          runner server shared test tools ubuntu unknown user users work";
const HOME: &str = r"(?:/[\w.-]+)*/(?:home\d*|homes|[Uu]sers)/(?P<user>\w[\w.-]*)";
const WINDOWS_HOME: &str = r#"(?i)\b[a-z]:[\\/]+Users[\\/]+(?P<user>[\w.-]+(?: [\w.-]+)?)(?P<after>[\\/])"#;
const LICENCE_SERVER: &str = r"\b\d{3,5}@(?P<host>[A-Za-z][\w.-]*\w|\d+\.\d+\.\d+\.\d+)";

/// These name somebody wherever they stand.
static IN_ANY_TEXT: LazyLock<[Regex; 3]> = LazyLock::new(|| [HOME, WINDOWS_HOME, LICENCE_SERVER].map(compile));

static IN_LOGS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        r#"(?:\b(?i:user(?: ?name)?)(?: *: +| ['"])|\b(?:USER|LOGNAME)=|Test [Rr]un [Bb]y )(?P<user>\w[\w.-]*\w)"#,
        r#"(?:\b(?i:host(?: ?name)?|(?:server|machine|computer) name)(?: *: +| ['"])|\bHOST(?:NAME)?=)(?P<host>\w[\w.-]*\w)"#,
        // As `uname -a`, a licence file and Slurm print them.
        r"\bLinux (?P<host>[A-Za-z][\w.-]*\w) \d+\.\d+\.\d+",
        r"(?:^SERVER|\*\*\* (?:JOB|STEP) [\w.]+ ON) (?P<host>\w[\w.-]*\w)",
        // A banner and a shell's prompt.
        r"Running on \w+ (?P<user>[\w.-]+)@(?P<host>\w[\w.-]*\w)",
        r"(?P<user>[A-Za-z][\w.-]*)@(?P<host>[A-Za-z][\w.-]*\w)[: ][~/]",
    ]
    .map(compile)
});

static SHAPES: LazyLock<[(Regex, &str); 9]> = LazyLock::new(|| {
    [
        (WINDOWS_HOME, "~$after"),
        (HOME, "~"),
        (r"(?P<before>^|[^\w./-]|-[IL])/root\b", "$before~"),
        (LICENCE_SERVER, "PORT@LICENCE_SERVER"),
        (r#"(?P<before>(?:_LICEN[CS]E_(?:FILE|SERVER)\)?(?: *[=:] *| )|Licen[cs]e path: *)["']?)[^\s"']*[@/.][^\s"']*"#, "${before}LICENCE_SERVER"),
        (r"\b[A-Za-z][\w.+-]*@(?:[A-Za-z][\w-]*\.)+[a-z]{2,}\b", "USER@HOST"),
        // Four numbers alone may be a version.
        (r"(?P<before>(?:\b(?i:host|server|address|from|to|at):? +['\x22]?|@|//))\d{1,3}(?:\.\d{1,3}){3}\b", "${before}ADDRESS"),
        (r"\b\d{1,3}(?:\.\d{1,3}){3}:\d{2,5}\b|\b[[:xdigit:]]{2}(?::[[:xdigit:]]{2}){5}\b", "ADDRESS"),
        (r#"(?P<before>\b(?i:host ?id)\b[ :="']+)[[:xdigit:]]{8,}"#, "${before}ADDRESS"),
    ]
    .map(|(pattern, replacement)| (compile(pattern), replacement))
});

fn compile(pattern: &str) -> Regex {
    let mut builder = RegexBuilder::new(pattern);
    builder.unicode(false).multi_line(true).size_limit(usize::MAX).build().expect("valid pattern")
}

/// Words and what replaces each. A replacement is an identifier, and no two are equal.
#[derive(Default)]
struct Aliases {
    by_name: BTreeMap<Vec<u8>, String>,
    any: Option<Regex>,
}

impl Aliases {
    fn new<'a>(kinds: impl IntoIterator<Item = (&'a str, BTreeSet<String>)>) -> Self {
        let mut by_name = BTreeMap::new();
        for (kind, names) in kinds {
            for (index, name) in names.into_iter().filter(|name| !name.is_empty()).enumerate() {
                let alias = if index == 0 { kind.to_owned() } else { format!("{kind}{}", index + 1) };
                by_name.insert(name.to_ascii_lowercase().into_bytes(), alias);
            }
        }
        // In reverse order, a name comes before any that begins it.
        let escape = |name: &Vec<u8>| name.iter().map(|byte| format!(r"\x{byte:02x}")).collect::<String>();
        let choices: Vec<_> = by_name.keys().rev().map(escape).collect();
        let any = (!choices.is_empty()).then(|| compile(&format!("(?i){}", choices.join("|"))));
        Self { by_name, any }
    }

    /// Unless `inside_words`, a name counts only between letters' ends: in `alice_2`, but not in `malice`.
    fn apply<'a>(&self, text: &'a [u8], inside_words: bool) -> Cow<'a, [u8]> {
        let Some(any) = &self.any else { return text.into() };
        any.replace_all(text, |found: &Captures| {
            let found = found.get_match();
            let (before, after) = (&text[..found.start()], &text[found.end()..]);
            let is_joined = [before.last(), after.first()].into_iter().flatten().any(u8::is_ascii_alphanumeric);
            match is_joined && !inside_words {
                true => found.as_bytes().to_vec(),
                false => self.by_name[&found.as_bytes().to_ascii_lowercase()].clone().into_bytes(),
            }
        })
    }
}

#[derive(Default)]
pub struct Redactor {
    pub is_on: bool,
    home: Option<Regex>,
    names: Aliases,
    words: Aliases,
}

impl Redactor {
    pub fn new(privacy: &Privacy, overview: &Overview, entries: &[Entry]) -> Self {
        if privacy.is_off {
            return Self::default();
        }
        let in_entry = |entry: &Entry| {
            let mut found = names_in(entry.log.lines.join("\n").as_bytes(), true);
            found.extend(entry.files.iter().flat_map(|file| names_in(&file.bytes, false)));
            let bug = &entry.bug;
            let texts = bug.smallest.flags.iter().chain(&bug.smallest.command).chain([&bug.smallest.case]);
            found.extend(texts.flat_map(|text| names_in(text.as_bytes(), false)));
            found
        };
        let tools = overview.estimates.iter().map(|estimate| estimate.tool.as_str());
        Self::with_names(privacy, entries.par_iter().flat_map_iter(in_entry).collect(), tools)
    }

    fn with_names<'a>(privacy: &Privacy, mut found: Names, tools: impl Iterator<Item = &'a str>) -> Self {
        let home =
            privacy.home.as_deref().map(|home| home.trim_end_matches('/')).filter(|home| home.rfind('/') > Some(0));
        found.extend(privacy.users.iter().map(|user| ("USER", user.clone())));
        found.extend(privacy.hosts.iter().map(|host| ("HOST", host.clone())));
        let mut public: BTreeSet<_> = IMPERSONAL.split(' ').collect();
        public.extend(tools.flat_map(|tool| tool.split(['-', '_']).chain([tool])));
        let is_target = |name: &str| ["x86", "-linux-", "-unknown-", "-apple-"].iter().any(|part| name.contains(part));
        let of_kind = |wanted: &'static str| {
            let whole = found.iter().filter(|(kind, _)| *kind == wanted).map(|(_, name)| name.to_ascii_lowercase());
            // A host also goes by the first part of its name.
            let short =
                whole.clone().filter(|_| wanted == "HOST").filter_map(|name| Some(name.split_once('.')?.0.to_owned()));
            let is_private = |name: &String| {
                name.len() > 1 && !public.contains(name.as_str()) && !is_target(name) && name.parse::<u64>().is_err()
            };
            (wanted, whole.chain(short).filter(is_private).collect())
        };
        Self {
            is_on: true,
            home: home.map(|home| Regex::new(&format!(r"{}(?-u:\b)", regex::escape(home))).expect("escaped")),
            names: Aliases::new(["USER", "HOST"].map(of_kind)),
            words: Aliases::new([("HIDDEN", privacy.words.iter().cloned().collect())]),
        }
    }

    fn bytes(&self, text: &[u8]) -> Vec<u8> {
        let mut text = text.to_vec();
        let shapes = SHAPES.iter().map(|(shape, replacement)| (shape, *replacement));
        for (shape, replacement) in self.home.iter().map(|home| (home, "~")).chain(shapes).filter(|_| self.is_on) {
            if shape.is_match(&text) {
                text = shape.replace_all(&text, replacement.as_bytes()).into_owned();
            }
        }
        self.words.apply(&self.names.apply(&text, false), true).into_owned()
    }

    pub fn text(&self, text: &str) -> String {
        self.bytes(text.as_bytes()).to_str_lossy().into_owned()
    }

    /// Makes each a line that is fit to show.
    pub fn lines<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| *text = self.text(&one_line(text)));
    }

    /// In C and P4 a name is left alone where it is an identifier, since `max` may be both a user and a function.
    pub fn file(&self, file: &SourceFile) -> SourceFile {
        let path = self.bytes(file.path.as_os_str().as_encoded_bytes());
        let (path, whole) = (Path::new(&*path.to_os_str_lossy()).to_owned(), self.bytes(&file.bytes));
        if whole == *file.bytes || !language(&file.path).is_code() {
            return SourceFile::new(path, whole);
        }
        let source = Source::new(&*file.bytes, Lexing::Code);
        let mut bytes = Vec::new();
        for index in 0..=source.tokens.len() {
            let text = source.text(index);
            bytes.extend(source.gap(index));
            match source.kind(index) {
                Some(TokenKind::Comment | TokenKind::String) => bytes.extend(self.bytes(text)),
                Some(TokenKind::Directive) if text.find_byteset("/\"").is_some() => bytes.extend(self.bytes(text)),
                _ => bytes.extend(&*self.words.apply(text, true)),
            }
        }
        SourceFile::new(path, bytes)
    }

    pub fn bug(&self, bug: &mut Bug) {
        let example = &mut bug.smallest;
        self.lines([&mut bug.tool, &mut bug.title, &mut example.case, &mut example.version]);
        self.lines(bug.evidence.iter_mut().chain(&mut bug.versions).chain(&mut example.flags));
        self.lines(bug.failures.iter_mut().flat_map(|failure| [&mut failure.case, &mut failure.version]));
        let optional = [
            &mut bug.link,
            &mut bug.introduced,
            &mut bug.fixed,
            &mut bug.reintroduced,
            &mut bug.introducing_commit,
            &mut bug.correcting_commit,
            &mut bug.pass,
            &mut bug.enabled_by,
            &mut bug.first_wrong_value,
            &mut bug.minimal_flags,
            &mut bug.trigger,
            &mut example.command,
            &mut example.expected,
            &mut example.actual,
        ];
        self.lines(optional.into_iter().flatten());
    }

    /// All of an overview but its bugs.
    pub fn totals(&self, overview: &Overview) -> Overview {
        let mut totals = overview.clone();
        (totals.bugs, totals.unsorted) = Default::default();
        self.lines(totals.tools.iter_mut().flat_map(|tally| [&mut tally.tool, &mut tally.version]));
        // A label is looked up by its tool and version, so it has to change exactly as they do.
        let pairs = overview.tools.iter().zip(&totals.tools);
        let labels: BTreeMap<_, _> = pairs.map(|(old, new)| (old.label(), new.label())).collect();
        for label in totals.overlaps.iter_mut().flat_map(|overlap| &mut overlap.tools) {
            *label = labels[label].clone();
        }
        self.lines(totals.ribbons.iter_mut().map(|ribbon| &mut ribbon.tool).chain(&mut totals.warnings));
        for estimate in &mut totals.estimates {
            let witnesses = estimate.witnesses.iter_mut().flat_map(|witness| [&mut witness.case, &mut witness.version]);
            self.lines(witnesses.chain([&mut estimate.tool]));
        }
        self.lines(
            totals.set_aside.iter_mut().flat_map(|aside| [&mut aside.tool, &mut aside.title, &mut aside.example]),
        );
        for pass in &mut totals.unexpected_passes {
            self.lines([&mut pass.tool, &mut pass.version, &mut pass.case]);
            self.lines(pass.flags.iter_mut().chain(&mut pass.reason));
        }
        totals
    }
}

/// Each is `USER` or `HOST`, and a name.
type Names = BTreeSet<(&'static str, String)>;

fn names_in(text: &[u8], is_log: bool) -> Names {
    let patterns = IN_ANY_TEXT.iter().chain(IN_LOGS.iter().filter(|_| is_log));
    let names = |found: Captures| {
        [("USER", "user"), ("HOST", "host")]
            .map(|(kind, group)| Some((kind, found.name(group)?.as_bytes().to_str_lossy().into_owned())))
    };
    patterns.flat_map(|pattern| pattern.captures_iter(text)).flat_map(names).flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(log: &str) -> Redactor {
        let (home, users) = (Some("/nfs/eda/max/".to_owned()), vec!["max".to_owned(), "root".to_owned()]);
        let privacy = Privacy { home, users, words: vec!["Falcon".to_owned()], ..Privacy::default() };
        Redactor::with_names(&privacy, names_in(log.as_bytes(), true), ["clang-bpf"].into_iter())
    }

    #[test]
    fn private_names_go() {
        for (log, expected) in [
            ("-I/home/ann/inc /scratch/ann_2/x.c planned", "-I~/inc /scratch/USER_2/x.c planned"),
            ("/nfs/eda/max/a /nfs/eda/maxi /root/b", "~/a /nfs/eda/maxi ~/b"),
            (r"at C:\Users\Ann Lee\x.c", r"at ~\x.c"),
            ("For user 'ann' on host 'ws7.lab.example' (Linux), ws7", "For user 'USER' on host 'HOST2' (Linux), HOST"),
            ("Test run by ann on Monday", "Test run by USER on Monday"),
            ("2100@lic1:2100@10.0.0.7 is down: lic1", "PORT@LICENCE_SERVER:PORT@LICENCE_SERVER is down: HOST2"),
            ("XILINXD_LICENSE_FILE=/opt/site.lic", "XILINXD_LICENSE_FILE=LICENCE_SERVER"),
            ("Server name:   lic1\nLicense path:  @lic1:", "Server name:   HOST\nLicense path:  LICENCE_SERVER"),
            ("connected to 192.0.2.7, hostid 0a1b2c3d4e5f", "connected to ADDRESS, hostid ADDRESS"),
            ("ann@ws7:~/x$ mail ann@lab.example", "USER@HOST:~/x$ mail USER@HOST"),
            ("Linux ws7 5.4.0-42 falcon_core", "Linux HOST 5.4.0-42 HIDDEN_core"),
        ] {
            assert_eq!(redactor(log).text(log), expected);
        }
    }

    #[test]
    fn what_only_looks_private_stays() {
        let log = "Host: x86_64-pc-linux-gnu, version 10.5.2.1, clang-bpf@13, bambu@0.9.7-dev, memcpy@GLIBC_2.14, \
                   the root of /usr/root, call @llvm.smax, user: clang";
        assert_eq!(redactor(log).text(log), log);
    }

    #[test]
    fn code_keeps_its_identifiers_and_its_bytes() {
        let code = b"# 1 \"/home/ann/a.c\"\n#define max(a) a\nint falcon = max(1); // by max \xff\n";
        let expected = b"# 1 \"~/a.c\"\n#define max(a) a\nint HIDDEN = max(1); // by USER \xff\n";
        assert_eq!(redactor("").file(&SourceFile::new("max.c", code)), SourceFile::new("USER.c", expected));
    }
}
