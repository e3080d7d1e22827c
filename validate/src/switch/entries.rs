//! The table entries of an STF test, read and written as p4c's `bmv2stf.py` understands them.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use nub_languages::p4::{IntegerLiteral, Kind, Role, stf};
use num_bigint::BigUint;
use regex::Regex;

use crate::error::{Error, Result};
use crate::semantics::{Action, Argument, Data, Key, Row, Table, Value};
use crate::term::{Term, ones};

static FIELD_PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[A-Za-z_][\w.$]*$").expect("valid pattern"));

type Settings = Vec<(String, String)>;

#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    table: String,
    is_default: bool,
    /// The largest wins.
    priority: Option<u64>,
    keys: Settings,
    action: String,
    arguments: Settings,
}

impl Entry {
    pub fn read(entry: &stf::Entry, test: &[u8]) -> Self {
        let text = |range: &Range<usize>| test[range.clone()].to_str_lossy().replace(['"', ' ', '\t'], "");
        let setting = |range| text(range).rsplit_once(':').map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self {
            table: text(&entry.table),
            is_default: entry.is_default,
            priority: entry.priority.as_ref().and_then(|range| text(range).parse().ok()),
            keys: entry.keys.iter().filter_map(setting).collect(),
            action: text(&entry.action),
            arguments: entry.arguments.iter().filter_map(setting).collect(),
        }
    }

    /// One that matches just the table's keys. Those and `data` are constants.
    pub fn exact(table: &Table, name: &str, action: &Action, data: &[Argument]) -> Self {
        let key = |key: &Key| {
            let (value, width) = (key.term.value().unwrap_or_default(), key.term.width() as usize);
            // A ternary value covers only the digits that it has.
            let value = match kind(key) {
                b"lpm" => format!("{value:#x}/{width}"),
                b"ternary" if width % 4 != 0 => format!("0b{value:0width$b}"),
                _ => format!("0x{value:00$x}", width.div_ceil(4)),
            };
            (key_name(key), value)
        };
        let argument = |argument: &Argument| {
            let value = argument.value.term().ok().and_then(Term::value).unwrap_or_default();
            (argument.parameter.control_plane_name().to_str_lossy().into_owned(), format!("{value:#x}"))
        };
        let own = action.declaration.control_plane_name().to_str_lossy();
        let scope =
            name.rsplit_once('.').filter(|_| action.declaration.parent_is(Kind::Control) && !own.starts_with('.'));
        Self {
            table: name.to_owned(),
            is_default: false,
            priority: table.keys.iter().any(|key| kind(key) == b"ternary").then_some(1),
            keys: table.keys.iter().map(key).collect(),
            action: scope.map_or_else(|| own.trim_start_matches('.').to_owned(), |(scope, _)| format!("{scope}.{own}")),
            arguments: data.iter().map(argument).collect(),
        }
    }

    fn row<'a>(&self, table: &Table<'a>) -> Result<(u64, Row<'a>)> {
        let fault = |what: &str| Error::Input(format!("in `{self}`, {what}"));
        let action = table.actions.iter().position(|action| self.action.rsplit('.').next() == Some(&action.name));
        let action = action.ok_or_else(|| fault("the table has no such action"))?;
        let mut data = table.actions[action].data.clone();
        for (name, text) in &self.arguments {
            let argument = data.iter_mut().find(|own| own.parameter.control_plane_name() == name.as_bytes());
            let argument = argument.ok_or_else(|| fault(&format!("the action has no parameter {name}")))?;
            let (number, _) = pattern(text).ok_or_else(|| fault(&format!("{text} is not a number")))?;
            argument.value = Value::Integer(number.into()).conform(&argument.value)?;
        }
        let mut given = vec![None; table.keys.len()];
        for (name, text) in &self.keys {
            let position = find_key(&table.keys, name).ok_or_else(|| fault(&format!("the table has no key {name}")))?;
            given[position] = Some(text.as_str());
        }
        let (mut matches, mut fixed_bits) = (table.guard.terms.truth(true), 0);
        for (key, text) in table.keys.iter().zip(given).filter(|_| !self.is_default) {
            let (value, mask) = masked(key, text).ok_or_else(|| fault("a key is not a number"))?;
            fixed_bits += mask.count_ones();
            matches = matches & (key.term & key.term.like(mask.clone())).equals(key.term.like(value & mask));
        }
        Ok((
            self.priority.unwrap_or(fixed_bits),
            Row { matches, action, data: Data::Supplied(data), is_hit: !self.is_default },
        ))
    }
}

impl std::fmt::Display for Entry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let spelled =
            |settings: &Settings| settings.iter().map(|(name, value)| format!("{name}:{value}")).collect::<Vec<_>>();
        let head = [if self.is_default { "setdefault" } else { "add" }.to_owned(), self.table.clone()];
        let words: Vec<String> =
            head.into_iter().chain(self.priority.map(|own| own.to_string())).chain(spelled(&self.keys)).collect();
        write!(formatter, "{} {}({})", words.join(" "), self.action, spelled(&self.arguments).join(", "))
    }
}

pub(super) fn table_name(table: &Table, block: &str) -> String {
    match table.declaration.control_plane_name().starts_with(b".") {
        true => table.name.clone(),
        false => format!("{block}.{}", table.name),
    }
}

/// Whether STF can spell an entry for it.
pub(super) fn can_add_to(table: &Table) -> bool {
    let is_plain =
        |key: &Key| matches!(kind(key), b"exact" | b"ternary" | b"lpm") && FIELD_PATH.is_match(&key_name(key));
    let is_number = |argument: &Argument| argument.value.term().is_ok();
    let is_direct = table.declaration.children().all(|own| own.name() != b"implementation" && !own.is(Kind::Entries));
    table.takes_entries
        && is_direct
        && table.keys.iter().all(is_plain)
        && table.actions.iter().flat_map(|own| &own.data).all(is_number)
}

/// From the row that wins. Of two default actions, that is the later.
pub(super) fn rows<'a>(entries: &[Entry], table: &Table<'a>, name: &str) -> Result<Vec<Row<'a>>> {
    let own = entries.iter().rev().filter(|entry| ends_with_path(name, &entry.table));
    let mut rows: Vec<(u64, Row)> = own.map(|entry| entry.row(table)).collect::<Result<_>>()?;
    rows.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}

fn ends_with_path(whole: &str, end: &str) -> bool {
    whole.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

fn kind<'a>(key: &Key<'a>) -> &'a [u8] {
    key.declaration.text_of(Role::MatchKind)
}

fn key_name(key: &Key) -> String {
    let named = Some(key.declaration.control_plane_name()).filter(|name| !name.is_empty());
    let text = named.unwrap_or(key.declaration.text_of(Role::Value)).to_str_lossy().replace(' ', "");
    text.replace("isValid()", "$valid$").replace('[', "$").replace(']', "")
}

fn find_key(keys: &[Key], written: &str) -> Option<usize> {
    let written = written.replace('[', "$").replace(']', "");
    let valid =
        written.strip_suffix("valid").map_or_else(|| format!("{written}.$valid$"), |header| format!("{header}$valid$"));
    let find = |fits: &dyn Fn(&str) -> bool| keys.iter().position(|key| fits(&key_name(key)));
    find(&|name| name == written)
        .or_else(|| find(&|name| ends_with_path(name, &written) || ends_with_path(name, &valid)))
}

/// A number, and the bits that its digits other than `*` cover.
fn pattern(text: &str) -> Option<(BigUint, BigUint)> {
    let IntegerLiteral { radix, digits, .. } = IntegerLiteral::read(text.as_bytes());
    let full = char::from_digit(radix - 1, radix)?;
    let mask: String = digits.chars().map(|digit| if digit == '*' { '0' } else { full }).collect();
    let number = |digits: &str| BigUint::parse_bytes(digits.as_bytes(), radix);
    Some((number(&digits.replace('*', "0"))?, number(&mask)?))
}

fn masked(key: &Key, text: Option<&str>) -> Option<(BigUint, BigUint)> {
    let width = key.term.width();
    let prefix = |length: u32| ones(width) ^ ones(width.saturating_sub(length));
    let Some(text) = text else { return Some((BigUint::ZERO, prefix(if kind(key) == b"exact" { width } else { 0 }))) };
    let (number, length) = text.split_once('/').map_or((text, None), |(number, length)| (number, Some(length)));
    let (value, covered) = pattern(number)?;
    let mask = match (kind(key), length) {
        (_, Some(length)) => prefix(length.parse().ok()?),
        (b"lpm", None) => prefix(covered.count_ones() as u32),
        (b"ternary", None) => covered & ones(width),
        _ => ones(width),
    };
    Some((value, mask))
}
