use bstr::ByteSlice;
use proptest::prelude::*;

use super::*;
use crate::lexer::Lexing;

fn outline(text: &str) -> Outline {
    Outline::new(Rc::new(Source::new(text, Lexing::Code)))
}

fn described(text: &str) -> String {
    let outline = outline(text);
    let describe = |item: &Item| {
        let names = item.names.iter().map(|&name| outline.source.text(name));
        format!("{:?}({})", item.form, bstr::join(" ", names).to_str_lossy())
    };
    outline.items.iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn declarations_are_found_with_their_names() {
    for (text, expected) in [
        (
            "namespace n { int a = 1, b[2]; } extern \"C\" { void f(); }",
            "Namespace(n) Variable(a b) Namespace() Function(f)",
        ),
        (
            "template <class T, int N = (1 > 2)> struct A<T *> : B<T>, C { public: T x; };",
            "Class(A) Access() Variable(x)",
        ),
        ("template <class T> A<T>::A(int x) : a{x}, b(x) { g(); } int z;", "Function(A) Variable(z)"),
        (
            "bool operator<(A<B<int>> a, A b); int operator()(int) const = delete;",
            "Function(operator) Function(operator)",
        ),
        (
            "typedef void (*p)(int); using u = A<int>; using n::f; using namespace n;",
            "Alias(p) Alias(u) Alias(f) Alias()",
        ),
        ("typedef struct s { int m; } t; struct s *q; class c;", "Class(s t) Variable(m) Variable(q) Class(c)"),
        ("enum class e : int { a = 1, b }; static_assert(1 < 2, \"\");", "Enum(e a b) Other()"),
        ("__attribute__((x)) decltype(a) f() noexcept(true) { return a < b; } int g{1};", "Function(f) Variable(g)"),
    ] {
        assert_eq!(described(text), expected, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 3000, ..Default::default() })]

    #[test]
    fn any_tokens_give_nested_items(words in prop::collection::vec(prop::sample::select(
        "template < > >> ( ) { } ; : , = a b class enum namespace operator using public extern \"C\" *".split(' ').collect::<Vec<_>>()
    ), 0..24)) {
        let outline = outline(&words.join(" "));
        for item in &outline.items {
            let around = item.parent.map_or(outline.source.all(), |parent| outline.items[parent].span);
            prop_assert!(around.contains(item.span) && !item.span.is_empty());
            for part in [Some(item.head), item.body, item.parameters, item.clause].into_iter().flatten() {
                prop_assert!(part.start <= part.end && item.span.contains(part));
            }
        }
    }
}
