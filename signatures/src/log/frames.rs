//! Stack traces: LLVM, GCC, sanitizers, GDB and glibc's `backtrace`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{built_in, text};

const FRAMES_IN_KEY: usize = 3;

/// A function this often on the stack has overflowed it, and the frame on top is then a matter of chance.
const RUNAWAY_DEPTH: usize = 40;

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r"^\s*#\d+ +0x[0-9a-f]+(?: in)? *(.*)",
        r"|^\d+ +\S+ +0x[0-9a-f]{8,} *(.*)",
        r"|^0x[0-9a-f]+ (.*)",
        r"|^\S+\((\w*)\+0x[0-9a-f]+\) ?\[0x[0-9a-f]+\]",
    ))
});

/// What reports a failure, and so is on every stack.
static REPORTING: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r"^(?:llvm::sys::|llvm::(?:report_fatal_error|llvm_unreachable_internal|CrashRecoveryContext)|PrintStackTrace",
        r"|__(?:GI_|assert|pthread_kill|restore_rt|libc_|interceptor_|[a-z]*san|sanitizer|cxa_|gnu_cxx::__verbose|cxxabi)",
        r"|std::terminate|diagnostic_|_start$|_sigtramp$)|SignalHandler",
        r"|^(?:abort|raise|gsignal|pthread_kill|crash_signal|fancy_abort|internal_error|_?fatal_insn\w*|\w+_check_failed\d?)$",
    ))
});

/// A cheap test for the commonest frames, which are most of a crash log.
pub fn is_numbered_frame(line: &[u8]) -> bool {
    let Some(rest) = line.trim_ascii_start().strip_prefix(b"#") else { return false };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && rest[digits..].trim_ascii_start().starts_with(b"0x")
}

/// The innermost named functions of the first stack, below the code that reported the failure.
pub fn top(log: &[u8]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, frame) in FRAME.captures_iter(log).enumerate() {
        // A sanitizer goes on to say where the memory was allocated.
        if index > 0 && frame[0].trim_ascii_start().starts_with(b"#0 ") {
            break;
        }
        let symbol = frame.iter().skip(1).flatten().next().map(|found| text(found.as_bytes())).unwrap_or_default();
        let name = frame_name(&symbol);
        if !name.is_empty() && !REPORTING.is_match(name.as_bytes()) {
            names.push(name);
        }
    }
    let mut depths = BTreeMap::<&str, usize>::new();
    for name in &names {
        *depths.entry(name).or_default() += 1;
    }
    if let Some((name, _)) = depths.into_iter().find(|(_, depth)| *depth >= RUNAWAY_DEPTH) {
        return vec![format!("recursion through {name}")];
    }
    names.dedup();
    names.truncate(FRAMES_IN_KEY);
    names
}

fn frame_name(symbol: &str) -> String {
    let place = |word: &str| {
        word.contains('/')
            || word.starts_with('+')
            || word.ends_with(|end: char| end.is_ascii_digit()) && word.contains('.') && word.contains(':')
    };
    let words: Vec<_> = symbol.split(' ').take_while(|word| !place(word)).collect();
    let mangled = words.first().filter(|word| word.starts_with("_Z"));
    let demangled = mangled.and_then(|word| cpp_demangle::Symbol::new(word).ok()?.demangle().ok());
    bare_name(&demangled.unwrap_or_else(|| words.join(" ")))
}

/// A C or C++ function's name without its return type, template arguments and parameters.
pub fn bare_name(declaration: &str) -> String {
    let declaration = declaration.replace("(anonymous namespace)::", "").replace("{anonymous}::", "");
    let mut name = String::new();
    let mut depth = 0_usize;
    for letter in declaration.chars() {
        match letter {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' if depth == 0 => break,
            _ if depth == 0 => name.push(letter),
            _ => {}
        }
    }
    let name = name.split_whitespace().last().unwrap_or_default().trim_start_matches(['*', '&', '?']);
    // GCC's clones, such as `fold.part.0`, are the same function.
    name.split('.').next().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_type_and_arguments() {
        assert_eq!(bare_name("static T *llvm::cast<A, B<C (int)>>(From *) [with T = X]"), "llvm::cast");
        assert_eq!(bare_name("(anonymous namespace)::Combiner::visit(llvm::SDNode*) const"), "Combiner::visit");
    }

    #[test]
    fn a_stack_overflow_has_one_name_wherever_it_ends() {
        let stack = |first: &str| format!("#0 0x1 {first}()\n{}", "#1 0x2 walk()\n#2 0x3 visit()\n".repeat(60));
        assert_eq!(top(stack("malloc").as_bytes()), ["recursion through visit"]);
        assert_eq!(top(stack("lookup").as_bytes()), ["recursion through visit"]);
    }
}
