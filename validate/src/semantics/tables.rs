//! Applies tables.

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role};
use num_bigint::BigInt;

use super::arguments::written;
use super::expressions::{child, is_mask};
use super::{Action, Argument, Data, Device, Key, Machine, Row, Table, Value};
use crate::error::{Result, cannot_model};
use crate::term::Term;

fn members(table: Node<'_>, kind: Kind) -> impl Iterator<Item = Node<'_>> {
    table.children().flat_map(move |property| property.children_of(kind))
}

fn property<'a>(table: Node<'a>, name: &str) -> Option<Node<'a>> {
    table.children_of(Kind::Property).find(|property| property.name() == name.as_bytes())
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn apply_table(&mut self, declaration: Node<'a>) -> Result<Value<'a>> {
        let (mut values, mut keys) = (Vec::new(), Vec::new());
        for key in members(declaration, Kind::Key) {
            let value = self.operand(key, Role::Value)?;
            keys.push(Key { declaration: key, term: self.terms.join(value.observable().terms()) });
            values.push(value);
        }
        let default = property(declaration, "default_action");
        let table = Table {
            declaration,
            name: self.qualified(declaration, &self.scope),
            guard: self.state.guard,
            actions: self.actions(declaration, default.is_none())?,
            takes_entries: !keys.is_empty() && !declaration.children_of(Kind::Entries).any(Node::is_const),
            takes_default: !default.is_some_and(Node::is_const),
            keys,
        };
        let mut rows = self.device.rows(&table)?;
        rows.extend(self.entries(&table, &values)?);
        rows.extend(default.map(|own| self.row(&table, own, self.terms.truth(true))).transpose()?);
        rows.sort_by_key(|row| !row.is_hit);
        let conditions: Vec<_> = rows.iter().map(|row| row.matches).collect();
        self.branch(&conditions, |machine, arm| rows.get(arm).map_or(Ok(()), |row| machine.run_row(&table, row)))?;

        let mut runs = Vec::new();
        let mut remaining = self.terms.truth(true);
        for row in &rows {
            runs.push((table.actions[row.action].declaration.index, remaining & row.matches));
            remaining = remaining & !row.matches;
        }
        runs.extend(self.unit.global("NoAction").map(|action| (action.index, remaining)));
        Ok(Value::Applied(self.terms.any(rows.iter().filter(|row| row.is_hit).map(|row| row.matches)), runs.into()))
    }

    fn actions(&mut self, table: Node<'a>, defaults_to_nothing: bool) -> Result<Vec<Action<'a>>> {
        let mut actions: Vec<Action> = Vec::new();
        for listing in members(table, Kind::ListedAction) {
            let call = child(listing, Role::Value)?;
            let Some(declaration) = call.declaration().filter(|own| own.is(Kind::Action)) else {
                return cannot_model(listing);
            };
            let parameters: Vec<Node> = declaration.list(Role::Parameters).collect();
            let bound = written(call, &parameters)?;
            let open = parameters.iter().filter(|parameter| bound.iter().all(|(own, _)| own != *parameter));
            let data = open
                .map(|&own| Ok(Argument::new(own, self.storage(&self.type_of(own), own)?)))
                .collect::<Result<_>>()?;
            // Passes keep the last part of the name.
            let whole = declaration.control_plane_name().to_str_lossy();
            let mut name = whole.rsplit('.').next().unwrap_or_default().to_owned();
            while actions.iter().any(|earlier| earlier.name == name) {
                name.push('\'');
            }
            actions.push(Action { declaration, listing: Some(listing), name, data });
        }
        let is_missing = defaults_to_nothing && actions.iter().all(|action| action.name != "NoAction");
        if let Some(declaration) = self.unit.global("NoAction").filter(|_| is_missing) {
            actions.push(Action { declaration, listing: None, name: "NoAction".to_owned(), data: Vec::new() });
        }
        Ok(actions)
    }

    /// For an entry, or for the default action.
    fn row(&self, table: &Table<'a>, node: Node<'a>, matches: Term<'a>) -> Result<Row<'a>> {
        let call = child(node, Role::Value)?;
        match table.actions.iter().position(|action| Some(action.declaration) == call.declaration()) {
            Some(action) => Ok(Row { matches, action, data: Data::Written(call), is_hit: node.is(Kind::Entry) }),
            None => cannot_model(node),
        }
    }

    /// The program's own entries, from the one that wins over all others.
    fn entries(&mut self, table: &Table<'a>, keys: &[Value<'a>]) -> Result<Vec<Row<'a>>> {
        let kinds = || table.keys.iter().map(|key| key.declaration.text_of(Role::MatchKind));
        let prefix =
            kinds().position(|kind| kind == b"lpm").filter(|_| kinds().all(|kind| matches!(kind, b"lpm" | b"exact")));
        let setting = |name| property(table.declaration, name).and_then(|own| own.child(Role::Value));
        let sign = if setting("largest_priority_wins").is_some_and(|own| own.text() == b"false") { 1 } else { -1 };
        let delta = setting("priority_delta").and_then(Node::value).unwrap_or(1);
        let has_priorities = table.declaration.subtree().any(|node| node.is(Kind::Priority));
        let (mut ranked, mut rank) = (Vec::new(), BigInt::from(0));
        for (position, entry) in members(table.declaration, Kind::Entry).enumerate() {
            let keyset = child(entry, Role::Keys)?;
            let priority = entry.children_of(Kind::Priority).flat_map(Node::children).next();
            // BMv2's annotation replaces an entry's position, counted from 1.
            let annotated = entry.annotation("priority").and_then(|text| BigInt::parse_bytes(text, 10));
            rank = match (prefix, priority) {
                (Some(key), _) => -BigInt::from(self.prefix_length(keyset, key, table)?),
                (_, Some(priority)) => {
                    self.evaluate(priority)?.number().map_or_else(|| cannot_model(entry), Ok)? * sign
                }
                _ if has_priorities => rank + delta,
                _ => annotated.unwrap_or((position + 1).into()),
            };
            let matches = self.matches(keyset, keys)?;
            ranked.push((rank.clone(), self.row(table, entry, matches)?));
        }
        ranked.sort_by(|left, right| left.0.cmp(&right.0));
        Ok(ranked.into_iter().map(|(_, row)| row).collect())
    }

    fn prefix_length(&mut self, keyset: Node<'a>, key: usize, table: &Table<'a>) -> Result<u64> {
        let is_row = matches!(keyset.kind(), Kind::KeyTuple | Kind::List);
        let pattern = keyset.children().nth(key).filter(|_| is_row).unwrap_or(keyset);
        let model = table.keys[key].term;
        Ok(match pattern.kind() {
            Kind::Default | Kind::DontCare | Kind::KeyTuple => 0,
            _ if is_mask(pattern) => {
                let mask = self.operand(pattern, Role::Right)?.conform(&Value::unsigned(model))?.term()?;
                mask.value().unwrap_or_default().count_ones()
            }
            _ => model.width().into(),
        })
    }

    fn run_row(&mut self, table: &Table<'a>, row: &Row<'a>) -> Result<()> {
        let Action { declaration, listing, .. } = table.actions[row.action];
        match (&row.data, listing.and_then(|listing| listing.child(Role::Value))) {
            (&Data::Written(call), _) => self.invoke(call, declaration, Vec::new()).map(drop),
            (Data::Supplied(data), Some(call)) => self.invoke(call, declaration, data.clone()).map(drop),
            (_, None) => Ok(()),
        }
    }
}
