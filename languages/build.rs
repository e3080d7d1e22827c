//! Compiles the generated P4 parser.

fn main() {
    println!("cargo::rerun-if-changed=grammar/generated");
    cc::Build::new().include("grammar/generated").file("grammar/generated/parser.c").warnings(false).compile("p4");
}
