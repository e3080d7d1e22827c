//! A table for `\input`, in the style of booktabs.

use super::{Cell, Table};
use crate::text::clip;

/// A longer table is a `longtable`, which may span pages.
const ROWS_ON_A_PAGE: usize = 40;
/// A column with a longer cell wraps.
const LETTERS_ON_A_LINE: usize = 40;
const LONGEST_CELL: usize = 300;

pub(super) fn table(table: &Table) -> String {
    let alignment = |column: usize| {
        let mut cells = table.rows.iter().map(|row| &row[column]);
        match cells.clone().next() {
            Some(Cell::Number(_)) => "r",
            _ if cells.any(|cell| matches!(cell, Cell::Text(text) if text.len() > LETTERS_ON_A_LINE)) => {
                r">{\raggedright\arraybackslash}p{0.38\linewidth}"
            }
            _ => "l",
        }
    };
    let line = |cells: Vec<String>| format!("{} \\\\\n", cells[..table.printed].join(" & "));
    let cell = |cell: &Cell| match cell {
        Cell::Text(text) => escape(&clip(text, LONGEST_CELL)),
        Cell::Number(number) => number.to_string(),
    };
    let is_long = table.rows.len() > ROWS_ON_A_PAGE;
    let (kind, packages, repeat) =
        if is_long { ("longtable", ", longtable", "\\endhead\n") } else { ("tabular", "", "") };
    let columns: String = (0..table.printed).map(alignment).collect();
    let head = line(table.headings.iter().map(|heading| heading[..1].to_uppercase() + &heading[1..]).collect());
    let body: String = table.rows.iter().map(|row| line(row.iter().map(cell).collect())).collect();
    format!(
        "% Needs \\usepackage{{array, booktabs{packages}}}\n\\begin{{{kind}}}{{{columns}}}\n\
         \\toprule\n{head}\\midrule\n{repeat}{body}\\bottomrule\n\\end{{{kind}}}\n"
    )
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', letter]),
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            '`' => escaped += r"\textasciigrave{}",
            '"' => escaped += r"\texttt{\char34}",
            '…' => escaped += r"\dots{}",
            // After a row or a rule these would start an argument, and two hyphens would become a dash.
            '[' | '*' | '(' if escaped.trim().is_empty() => escaped.extend(['{', letter, '}']),
            '-' if escaped.ends_with('-') => escaped += "{}-",
            // pdfLaTeX stops at any letter that its default fonts lack.
            ' '..='~' | 'À'..='ÿ' if !"ÐÞðþ".contains(letter) => escaped.push(letter),
            _ => escaped += &format!("{{[}}U+{:04X}]", u32::from(letter)),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_and_ligatures_stay_text() {
        assert_eq!(escape(r"[a] \input{x} 5% --é中"), r"{[}a] \textbackslash{}input\{x\} 5\% -{}-é{[}U+4E2D]");
    }
}
