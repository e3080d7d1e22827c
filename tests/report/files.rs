use std::fs;

use crate::campaigns::{all_made_of, files_below};
use crate::support::{Folder, LOAD, SDIV};

#[test]
fn no_cell_is_a_formula_and_no_table_a_command() {
    for text in ["=1+1", "+1+1", "-1+1", "@SUM(1)"] {
        let folder = all_made_of(&format!(r"{text};=2 \input&%"));
        folder.nub("report --out out");
        let mut quoted = 0;
        for path in files_below(folder.path("out/tables")) {
            let table = fs::read_to_string(&path).unwrap();
            if path.extension().unwrap() == "tex" {
                assert!(table.contains(r"=2 \textbackslash{}input\&\%") && !table.contains(r"\input"), "{table}");
                continue;
            }
            for cell in csv::Reader::from_path(&path)
                .unwrap()
                .records()
                .flat_map(|record| record.unwrap().deserialize::<Vec<String>>(None).unwrap())
            {
                assert!(!cell.starts_with(['=', '+', '-', '@']), "{cell} in {path:?}");
                quoted += usize::from(cell.starts_with(&format!("'{text}")));
            }
        }
        assert!(quoted > 5);
    }
}

#[test]
fn writing_again_updates_the_folder_and_keeps_what_a_person_wrote() {
    let folder = Folder::new();
    folder.import(&[("a", "1", 1, SDIV), ("b", "1", 1, LOAD)]);
    let ids = [folder.id_of("a"), folder.id_of("b")];
    folder.nub("report --out out");
    let page = folder.read("out/index.html");
    folder.write("out/notes.txt", "mine");
    folder.nub("report --out out");
    assert_eq!(folder.read("out/index.html"), page);

    folder.nub(&format!("bugs merge {} {}", ids[0], ids[1]));
    let kept = format!("out/bugs/{}/report.md", folder.id_of("a"));
    folder.write(&kept, "my own words");
    folder.refuses("report --out out", &[&kept, "edited", "--force"]);
    assert_eq!((folder.read(&kept), folder.read("out/index.html")), ("my own words".to_owned(), page));

    folder.nub("report --out out --force");
    assert!(folder.read(&kept).contains("Seen on 2 cases"));
    assert_eq!(fs::read_dir(folder.path("out/bugs")).unwrap().count(), 1);
    assert_eq!(folder.read("out/notes.txt"), "mine");
}

#[test]
fn bad_requests_are_refused_with_the_cause() {
    let folder = Folder::new();
    folder.refuses("report --out out", &["nub import"]);
    folder.import(&[("a", "1", 0, "")]);
    folder.exits(2, "report");
    folder.exits(2, "report --out out --hide x");
    folder.refuses("report --out runs.csv", &["cannot write runs.csv"]);
    folder.write("site/index.html", "a home page");
    folder.refuses("report --out site", &["site/index.html"]);
    assert_eq!(files_below(folder.path("site")).len(), 1);
    folder.nub("report --out out");
    assert!(folder.read("out/index.html").contains("<h1>No bugs in cc</h1>"));
}
