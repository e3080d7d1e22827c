use serde_json::json;

use crate::campaigns::{MARKUP, all_made_of, import, page_of, row};
use crate::support::Folder;

const TITLES: &str = ".summary .title button";

/// Sixty crashes. The one in `op7` is on three cases and new in version 2, and the one in `op8` is on two.
fn many_bugs() -> Folder {
    let folder = Folder::new();
    folder.write("a.c", "/* hello */ int a = 42;\n");
    folder.write("a.tcl", "set_directive_unroll f\n");
    let rows = (0..60).chain([7, 7, 8]).enumerate().flat_map(|(case, bug)| {
        let log = format!("reading\nLLVM ERROR: Cannot select: t7: i64 = op{bug} t2\n");
        ["1", "2"].map(|version| {
            let (exit, log) = if (bug, version) == (7, "1") { ("0", "") } else { ("1", log.as_str()) };
            let (source, directives) = if case == 7 { ("a.c", "a.tcl") } else { ("", "") };
            row([&format!("seed{case}"), "cc", version, exit, log, source, directives, "-O2"])
        })
    });
    import(&folder, "case tool version exit log source directives flags", rows);
    folder
}

#[test]
fn the_page_answers_then_lets_a_reader_search_sort_and_open() {
    let folder = many_bugs();
    folder.nub(&format!("bugs status {} reported --link https://tracker.example/1", folder.id_of("seed8")));
    let mut page = page_of(&folder);
    assert_eq!(page.texts("h1"), ["60 bugs in cc"]);
    assert_eq!(page.texts("#estimates tbody td")[..3], ["60", "59", "1"]);
    assert_eq!(page.texts(".assumptions dt"), ["bugs", "at least", "ribbons", "likely"]);
    assert_eq!(page.texts("#attention a")[0], "cannot select op7");
    assert!(page.texts("#growth li")[0].starts_with("cc: 63 more cases should find about 5"));

    assert_eq!(page.texts("#shown"), ["50 of 60"]);
    page.click("#more");
    let ranked = page.texts(TITLES);
    assert_eq!(ranked.len(), 60);
    page.click("th.title button");
    assert_eq!(page.texts(TITLES)[9..11], ["cannot select op9", "cannot select op10"]);
    page.click("th[data-descends] button");
    assert_eq!(page.texts(".summary .cases")[..3], ["3", "2", "1"]);
    page.click("th[data-descends] button");
    assert_eq!(page.texts(".summary .cases")[57..], ["1", "2", "3"]);
    page.click("th[data-descends] button");
    assert_eq!(page.texts(TITLES), ranked);

    page.search("SELECT seed62");
    assert_eq!(page.texts(TITLES), ["cannot select op8"]);
    page.click("[aria-label='Regressions in cc']");
    assert_eq!(page.texts("#nothing"), ["No bug matches."]);

    page.click("#attention a");
    assert_eq!(page.texts(".source").len(), 2);
    assert_eq!(page.texts(".source :is(.comment, .type, .literal)"), ["/* hello */", "int", "42"]);
    assert_eq!(page.texts(".command"), ["cc -O2 a.c"]);
    assert_eq!(page.texts(".log mark"), ["LLVM ERROR: Cannot select: t7: i64 = op7 t2"]);
    assert!(page.texts(".facts > *").join("|").contains("Fails in|2|Passes in|1|Introduced in|2"));
    assert!(page.texts(".opened aside li")[0].contains("signature"));
    let links = page.evaluate("[...document.querySelectorAll('a:not([href^=\"#\"])')].map(link => link.pathname)");
    for path in links.as_array().unwrap() {
        assert!(std::path::Path::new(path.as_str().unwrap()).is_file(), "{path}");
    }
    page.click(".open .summary");
    assert_eq!(page.texts(".opened"), [""; 0]);
    assert_eq!(page.complaints(), [""; 0]);
}

#[test]
fn the_page_follows_the_theme_and_reads_without_its_script() {
    let folder = many_bugs();
    let mut page = page_of(&folder);
    let colours = "[document.body, document.querySelector('svg text')].map(e => getComputedStyle(e)).map(style =>
                       (style.fill == 'rgb(0, 0, 0)' ? style.backgroundColor : style.color).match(/\\d+/)[0] > 128)";
    for (theme, paper_and_ink_are_light) in [("light", [true, false]), ("dark", [false, true])] {
        page.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": theme}]}),
        );
        assert_eq!(page.evaluate(colours), json!(paper_and_ink_are_light));
    }
    let address = format!("file://{}", folder.path("out/index.html").display());
    page.visit(&format!("{address}?again#bug-{}", folder.id_of("seed59")));
    assert_eq!(page.texts(".open .title button"), ["cannot select op59"]);

    page.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    page.visit(&address);
    assert_eq!((page.texts(".log mark").len(), page.texts("#search").len()), (60, 0));
}

#[test]
fn markup_stays_text_and_long_names_fit_a_phone() {
    let mut page = page_of(&all_made_of(MARKUP));
    page.click(".summary .title button");
    page.click(".bug:last-child .summary .title button");
    assert_eq!(page.texts(".opened").len(), 2);
    assert_eq!(
        page.evaluate("[document.querySelectorAll('img, #planted').length, typeof hit]"),
        json!([0, "undefined"])
    );
    for selector in [".summary .tool", ".log", ".source", ".facts", ".opened p code"] {
        assert!(page.texts(selector).concat().contains(MARKUP), "{selector}");
    }
    for width in [360, 800, 1280] {
        page.resize(width);
        assert_eq!(page.evaluate("document.documentElement.scrollWidth"), width);
    }
    assert_eq!(page.complaints(), [""; 0]);
}
