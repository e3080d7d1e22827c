//! Names the usual mistakes in a test script.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use nub_model::{Exit, Program};
use regex::bytes::Regex;

use crate::test::Refusal;
use crate::{flags, programs, words};

const SHELL_WORDS: &str = "alias break case cd command continue declare do done elif else esac eval exec exit export fi \
    for function if let local popd pushd read readonly return set shift shopt source then time trap type ulimit umask \
    unset until wait while";

pub(super) fn not_executable(script: &Path) -> Refusal {
    let fix = flags::quote(&["chmod".into(), "+x".into(), script.into()]);
    let likely_causes = vec![format!("run `{fix}`, or check the order: the test comes first, then the files")];
    Refusal { likely_causes, ..Refusal::certain(format!("the test {} is not executable", script.display())) }
}

/// These break a script in ways that can still exit 0, so they are refused before any run.
pub(super) fn check_encoding(script: &Path, text: &[u8]) -> Result<(), Refusal> {
    let first_line = text.lines_with_terminator().next().unwrap_or_default();
    let is_shell = !text.starts_with(b"#!") || first_line.contains_str("sh");
    let fault = if [&b"\xef\xbb\xbf"[..], b"\xff\xfe", b"\xfe\xff"].iter().any(|mark| text.starts_with(mark)) {
        "starts with a byte-order mark"
    } else if first_line.contains(&b'\r') || is_shell && text.contains_str("\r\n") {
        "has Windows (CRLF) or other carriage-return line endings"
    } else {
        return Ok(());
    };
    let likely_causes = vec!["save it as plain UTF-8 with LF line endings, for example with `dos2unix`".to_owned()];
    Err(Refusal { likely_causes, ..Refusal::certain(format!("the test {} {fault}", script.display())) })
}

/// Such a script judges the file in the user's folder and not the candidate, so it would accept a wrong result.
pub(super) fn check_for_absolute_paths(text: &[u8], homes: &[PathBuf]) -> Result<(), Refusal> {
    let spellings = homes.iter().flat_map(|home| [std::path::absolute(home), home.canonicalize()]).flatten();
    for path in spellings {
        if words::code_lines(text).any(|line| !words::find_path(line, &path).is_empty()) {
            let name = path.file_name().unwrap_or_default().display();
            return Err(Refusal {
                likely_causes: vec![format!("each candidate is in the test's current folder, so write just `{name}`")],
                ..Refusal::certain(format!("the test reads {} by its absolute path", path.display()))
            });
        }
    }
    Ok(())
}

/// For an original that the script did not find interesting.
pub(super) fn explain(text: &[u8], program: &Program, exit: Exit, log: Vec<u8>) -> Refusal {
    let missing =
        missing_programs(text, &log).into_iter().map(|name| format!("`{name}` is not installed or not on PATH"));
    let mut likely_causes: Vec<String> = missing.collect();
    likely_causes.extend(relative_paths(text, program).iter().map(|path| {
        format!("`{}` is a relative path, but the test runs in a fresh folder; make it absolute", path.display())
    }));
    let names_a_file = program.files.iter().any(|file| text.contains_str(file.path.as_os_str().as_encoded_bytes()));
    if !names_a_file && ["$1", "${1", "$@"].iter().any(|argument| text.contains_str(argument)) {
        likely_causes.push("the test gets no arguments; it must name the file itself".to_owned());
    } else if !names_a_file
        && !text.is_empty()
        && let [file] = &program.files[..]
    {
        likely_causes.push(format!("the test does not mention {}", file.path.display()));
    }
    if exit == Exit::TimedOut {
        likely_causes.push("--timeout is too short for it".to_owned());
    }
    let reason =
        format!("the original is not interesting: the test {}, and only exit status 0 counts", crate::ending(exit));
    let may_be_flaky = !matches!(exit, Exit::NotStarted | Exit::Code(126 | 127));
    Refusal { reason, log, likely_causes, may_be_flaky }
}

/// From the shell's complaint, or from the script if it hides its errors.
fn missing_programs(text: &[u8], log: &[u8]) -> BTreeSet<String> {
    static COMPLAINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)([^\s:/]+): (?:command )?not found$").expect("valid pattern"));
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:if |! |exec |timeout \S+ )*([A-Za-z/][\w./+-]*) +[^=( ]").expect("valid pattern")
    });
    let first_line = text.lines().next().unwrap_or_default();
    let interpreter = first_line.strip_prefix(b"#!").into_iter().flat_map(|line| line.fields()).take(2);
    let is_shell = !text.starts_with(b"#!") || first_line.contains_str("sh");
    let lines = words::code_lines(text).filter(|_| is_shell && !text.contains_str("PATH") && !text.contains_str("<<"));
    let commands = lines.filter_map(|line| Some(COMMAND.captures(line)?.get(1)?.as_bytes()));
    let sources_a_library = words::code_lines(text).any(|line| line.starts_with(b". ") || line.starts_with(b"source "));
    let is_builtin = |name: &str| SHELL_WORDS.split_whitespace().any(|word| word == name) || name.starts_with('-');
    let guesses =
        interpreter.chain(commands.filter(|_| !sources_a_library)).map(|name| name.to_str_lossy().into_owned());
    let absent = guesses
        .filter(|name| !is_builtin(name) && !text.contains_str(format!("{name}()")) && programs::find(name).is_none());
    COMPLAINT.captures_iter(log).map(|found| found[1].to_str_lossy().into_owned()).chain(absent).collect()
}

/// Paths that exist in the user's folder but not in the test's, and that the script does not write itself.
fn relative_paths<'a>(text: &'a [u8], program: &Program) -> BTreeSet<&'a Path> {
    let is_written =
        |path: &Path| ["> ", ">", "-o "].iter().any(|sign| text.contains_str(format!("{sign}{}", path.display())));
    let is_given = |path: &Path| program.files.iter().any(|file| file.path.file_name() == path.file_name());
    let paths = words::split(text).map(|word| Path::new(words::as_path(word)));
    paths
        .filter(|path| path.is_relative() && *path != "." && path.exists() && !is_given(path) && !is_written(path))
        .collect()
}
