use nub_model::Program;

use super::*;
use crate::Settings;

fn squeezed(text: &[u8]) -> String {
    String::from_utf8_lossy(text).split_whitespace().collect()
}

fn with_language<T>(text: &str, look: impl Fn(&mut Cxx, &Document, Context<'_>) -> T) -> T {
    let (program, settings, none) = (Program::single("a.cpp", text), Settings::default(), FxHashSet::default());
    let context = Context::alone(&settings, &program, &none);
    let best = Document::new(Rc::new(Source::new(text, Lexing::Code)));
    let mut language = Cxx::new(false);
    language.adopt(&best, context);
    look(&mut language, &best, context)
}

fn candidates(text: &str) -> Vec<String> {
    with_language(text, |language, best, context| {
        let moves = language.survey(context).unwrap().moves;
        let finish = |step: &crate::language::Move| language.finish(best.spliced(&step.splices), step.is_bare, context);
        moves.iter().filter_map(finish).map(|(document, _)| squeezed(&document.source.bytes)).collect()
    })
}

fn after_bet(text: &str, wager: Wager) -> String {
    with_language(text, |language, _, context| {
        language
            .place(wager, context)
            .map_or_else(String::new, |bet| String::from_utf8_lossy(&bet.document.source.bytes).into_owned())
    })
}

#[test]
fn the_sweep_keeps_only_what_emitted_code_names() {
    let library = "namespace n { template <class T> struct A { T m; void used(); void spare(); }; struct B {};
        bool operator==(B, B); template <> struct A<B> {}; template <class T> void A<T>::spare() {} }
        namespace n { typedef int t; } void f(n::A<int> a) { a.used(); }";
    let kept = "namespace n { template <class T> struct A { T m; void used(); }; } void f(n::A<int> a) { a.used(); }";
    assert_eq!(squeezed(after_bet(library, Wager::Sweep { is_bold: true }).as_bytes()), squeezed(kept.as_bytes()));
}

#[test]
fn rewrites_reach_every_spelling_of_a_name() {
    for (before, after) in [
        ("namespace n { int x; } int f() { return n::x; }", "int x; int f() { return x; }"),
        ("class A { int x; public: int f(); }; int A::f() { return x; }", "int x; int f(); int f() { return x; }"),
        ("template <class T> T g(T); long f() { return g<long>(1); }", "long g(long); long f() { return g(1); }"),
        ("template <class T, int> struct A; A<char, 2> *f() {}", "template <class T> struct A; A<char> *f() {}"),
        ("using t = long; t f(t a) {}", "long f(long a) {}"),
        (
            "class A { void g(int, char); }; void f(A a) { a.g(1, 2); }",
            "class A { void g(char); }; void f(A a) { a.g(2); }",
        ),
    ] {
        let found = candidates(before);
        assert!(found.contains(&squeezed(after.as_bytes())), "{after} is not among:\n{}", found.join("\n"));
    }
}

#[test]
fn the_result_is_renamed_and_laid_out() {
    let text = "template <class _Tp> struct box { _Tp item; }; int main() { box<box<int> > two; for (;;) ; }";
    assert_eq!(
        after_bet(text, Wager::Rename),
        "template <class a> struct b { a c; }; int main() { b<b<int> > d; for (;;) ; }"
    );
    assert_eq!(
        after_bet(text, Wager::Format),
        "template <class _Tp> struct box {\n  _Tp item;\n};\nint main() {\n  box<box<int>> two;\n  for (;;);\n}\n"
    );
}

#[test]
fn no_soup_of_tokens_panics() {
    use proptest::prelude::*;
    let words: Vec<&str> =
        "template < > >> ( ) { } [ ] ; : :: , = . a b class typedef enum namespace operator using typename * +"
            .split(' ')
            .collect();
    let config = ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        cases: 3000,
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(chosen in prop::collection::vec(prop::sample::select(words), 1..20))| {
        let text = format!("{} class", chosen.join(" "));
        let bets = [Wager::Sweep { is_bold: true }, Wager::Rename, Wager::Format].map(|wager| after_bet(&text, wager));
        prop_assert_eq!(squeezed(bets[2].as_bytes()), squeezed(text.as_bytes()));
        candidates(&text);
    });
}
