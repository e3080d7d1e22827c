//! Runs an STF test on the model, and judges it as p4c's runner judges BMv2.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use nub_languages::p4::Unit;
use nub_languages::p4::stf::{self, Command};
use serde::Serialize;

use super::Switch;
use super::entries::Entry;
use crate::error::{Error, Result, unsupported};
use crate::semantics::Context;

#[derive(Clone, Debug, Default, Serialize)]
pub struct PacketCheck {
    /// How many were put in.
    pub packets: usize,
    /// Hexadecimal digits that the test expects and the program defines, and those that it leaves undefined.
    pub compared_digits: usize,
    pub undefined_digits: usize,
    pub disagreements: Vec<String>,
}

/// Packets in hexadecimal. An empty expectation allows anything on the port.
#[derive(Default)]
struct Port {
    expected: Vec<String>,
    sent: Vec<String>,
    is_named: bool,
}

pub fn check(unit: &Unit, test: &[u8]) -> Result<PacketCheck> {
    let context = Context::default();
    let mut switch = Switch::new(&context, unit, Some(Vec::new()));
    let (mut result, mut ports) = (PacketCheck::default(), BTreeMap::<usize, Port>::new());
    for (number, line) in (1..).zip(stf::parse(test)) {
        let fault = |what: &str| Error::Input(format!("line {number} of the test: {what}"));
        match line.command {
            Command::Entry(entry) => switch.entries.get_or_insert_default().push(Entry::read(&entry, test)),
            Command::Packet { is_expected, port, data } => {
                let port = test[port].to_str_lossy().parse().map_err(|_| fault("the port is not a number"))?;
                let digits = test[data].to_str_lossy().split_whitespace().collect::<String>().to_lowercase();
                ports.entry(port).or_default().is_named = true;
                if is_expected {
                    let is_wellformed =
                        digits.trim_end_matches('$').chars().all(|digit| digit == '*' || digit.is_ascii_hexdigit());
                    is_wellformed
                        .then_some(())
                        .ok_or_else(|| fault("expected hexadecimal digits, `*` or a final `$`"))?;
                    ports.entry(port).or_default().expected.push(digits);
                    continue;
                }
                result.packets += 1;
                if let Some(sent) =
                    switch.inject(port, &hex::decode(digits).map_err(|error| fault(&error.to_string()))?)?
                {
                    ports.entry(sent.port).or_default().sent.push(sent.digits);
                }
            }
            Command::Other => {
                let code = test[line.range].split_str("#").next().unwrap_or_default();
                if let Some(word) = nub_languages::lexer::words(code.trim_start_with(|letter| letter == '\u{feff}'))
                    .next()
                    .filter(|word| *word != b"wait")
                {
                    return unsupported(format!("nub's switch has no model of `{}`, on line {number}", word.as_bstr()));
                }
            }
        }
    }
    if result.packets == 0 {
        return Err(Error::Input("the test has no `packet` line".to_owned()));
    }
    // The runner listens only on the ports that the test names.
    for (number, port) in ports.iter().filter(|(_, port)| port.is_named && !port.expected.contains(&String::new())) {
        result.judge(*number, port);
    }
    Ok(result)
}

impl PacketCheck {
    fn judge(&mut self, number: usize, Port { expected, sent, .. }: &Port) {
        if expected.len() != sent.len() {
            return self.disagreements.push(format!(
                "port {number}: expected {} packets, got {}",
                expected.len(),
                sent.len()
            ));
        }
        for (index, (wanted, got)) in (1..).zip(expected.iter().zip(sent)) {
            let start = wanted.trim_end_matches('$');
            let pairs = || start.chars().zip(got.chars()).filter(|(wanted, _)| *wanted != '*');
            let undefined = pairs().filter(|(_, got)| *got == '*').count();
            self.undefined_digits += undefined;
            self.compared_digits += pairs().count() - undefined;
            let fits = got.len() == start.len() || (got.len() > start.len() && start == wanted);
            if !fits || pairs().any(|(wanted, got)| got != '*' && got != wanted) {
                self.disagreements.push(format!("port {number}, packet {index}: expected {wanted}, got {got}"));
            }
        }
    }
}
