//! The counts of the first two tests are those of the figures in Herklotz, Du, Ramanathan and Wickerson, "An Empirical
//! Study of the Reliability of High-Level Synthesis Tools" (FCCM 2021).

use serde_json::json;

use crate::campaigns::{from_patterns, page_of};

const TITLES: &str = ".summary .title button";

/// For each count in the Euler diagram, the circles that it lies in, as a pattern.
const COUNTS_BY_CIRCLE: &str = "{
    const circles = [...document.querySelectorAll('#overlaps figure:not(.folded) circle')];
    Object.fromEntries([...document.querySelectorAll('#overlaps figure:not(.folded) .choice text')].map(text => {
        const box = text.getBBox(), middle = new DOMPoint(box.x + box.width / 2, box.y + box.height / 2);
        return [circles.map(circle => circle.isPointInFill(middle) ? 'F' : 'P').join(''), +text.textContent];
    }))
}";

#[test]
fn the_study_of_five_tools_is_an_euler_diagram() {
    let tools = ["bambu@0.9.7", "bambu@0.9.7-dev", "intel-i++@18.1", "legup@4.0", "vivado-hls@2019.1"];
    let regions = [
        ("FPPPP", 902),
        ("PFPPP", 13),
        ("PPFPP", 26),
        ("PPPFP", 159),
        ("PPPPF", 70),
        ("FPPPF", 9),
        ("PPPFF", 4),
        ("FFPPP", 4),
        ("FPPFP", 3),
        ("PPFFP", 1),
    ];
    let folder = from_patterns(&tools, &[&regions[..], &[("PPTPP", 7)]].concat());
    let mut page = page_of(&folder);
    let expected: serde_json::Map<_, _> =
        regions.iter().map(|(zone, count)| (zone.to_string(), json!(count))).collect();
    assert_eq!(page.evaluate(COUNTS_BY_CIRCLE), json!(expected));
    let labels = page.texts("#overlaps text");
    for label in ["918 in all", "17 in all", "27 in all", "167 in all", "83 in all"] {
        assert!(labels.contains(&label.to_owned()), "{labels:?}");
    }
    assert_eq!(labels.last().unwrap(), "Timeouts, counted apart: 7 in intel-i++ 18.1");

    page.click("[aria-label='1 program failing only in intel-i++ 18.1, legup 4.0'] text");
    assert_eq!(page.texts(".summary .tool"), ["intel-i++", "legup"]);
    page.click("#overlaps .tabs button:last-child");
    assert_eq!(page.evaluate(COUNTS_BY_CIRCLE)["FPPP"], 902 + 13 + 4);
    assert_eq!(page.complaints(), [""; 0]);

    for figure in ["overlaps", "overlaps-by-tool", "ribbons-bambu", "growth"] {
        page.visit(&format!("file://{}", folder.path(&format!("out/figures/{figure}.svg")).display()));
        let is_sound = "!document.querySelector('parsererror') && document.documentElement.getBBox().width > 200";
        assert_eq!(page.evaluate(is_sound), true, "{figure}");
    }
}

#[test]
fn the_study_of_three_versions_is_a_sankey_diagram() {
    let versions = ["vivado-hls@2018.3", "vivado-hls@2019.1", "vivado-hls@2019.2"];
    let ribbons = [("FFF", 31), ("FFP", 1), ("FPF", 4), ("FPP", 26), ("PFP", 4), ("PPF", 6), ("PPP", 28)];
    let folder = from_patterns(&versions, &ribbons);
    let mut page = page_of(&folder);
    assert_eq!(page.texts("#ribbons svg > text")[..6].join(" "), "2018.3 62 fail 2019.1 36 fail 2019.2 41 fail");
    assert_eq!(page.texts("#ribbons .choice text").join(" "), "FFF 31 FFP 1 FPF 4 FPP 26 PFP 4 PPF 6");
    let heights = "{ const nodes = [...document.querySelectorAll('#ribbons g > rect[fill=currentColor]')];
                     nodes.map(node => Math.round(62 * node.getBBox().height / nodes[0].getBBox().height)) }";
    assert_eq!(page.evaluate(heights), json!([62, 36, 41]));
    assert_eq!(page.texts("#estimates tbody td")[..5], ["6", "6", "2", "3", "6"]);

    page.click("[aria-label$='fails in 2018.3, 2019.2; passes in 2019.1'] .target");
    assert_eq!(page.texts(".summary .badge"), ["back in 2019.2"]);
    page.press("Escape");
    assert_eq!(page.texts(TITLES).len(), 6);
    page.evaluate("document.querySelector('#ribbons .choice').focus()");
    page.press("Enter");
    assert_eq!(page.texts(".summary .cases"), ["31"]);
    assert!(folder.read("out/tables/ribbons.csv").contains("\"FPF\",4\n"));
}

#[test]
fn overlaps_that_circles_cannot_show_are_an_upset_plot() {
    let pattern = |bits: usize| (0..5).map(|tool| if bits >> tool & 1 == 1 { 'F' } else { 'P' }).collect::<String>();
    let patterns: Vec<_> = (1..32).map(pattern).collect();
    let counted: Vec<_> =
        patterns.iter().map(|pattern| (pattern.as_str(), if pattern == "FPFPP" { 9 } else { 1 })).collect();
    let mut page = page_of(&from_patterns(&["a@1", "b@1", "c@1", "d@1", "e@1"], &counted));
    assert_eq!(page.texts("#overlaps [aria-label^=UpSet] .choice text")[..2], ["9", "1"]);
    assert_eq!(page.texts("#overlaps text").last().unwrap(), "Not drawn: 15 overlaps of 15 programs");
    page.click("#overlaps .choice");
    assert_eq!(page.texts(".summary .tool"), ["a", "c"]);
}
