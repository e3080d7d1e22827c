//! Likely invariants at function entry and exit, for programs whose runs differ from one another.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use nub_languages::c::{Kind, Node, Role};
use nub_model::{Program, SourceFile};

use super::render::{Template, render};
use super::trace::{LONGEST_TRACE, number, signedness};
use super::{is_c, with_unit};

const MARKER: &str = "~nub-point~";
/// Each event is one `write`, so threads cannot mix their lines and a crash loses none.
const PRINTER: &str = "#ifdef __cplusplus\nextern \"C\"\n#endif\nint dprintf(int, const char *, ...);\n\
    static volatile unsigned nub_points;";

/// A function's entry or exit, and the integers that are watched there.
#[derive(Clone, Debug)]
struct Point {
    function: String,
    line: usize,
    is_exit: bool,
    /// Each with whether it is signed. At an exit, parameters have the values that they came in with.
    variables: Vec<(String, bool)>,
}

pub struct Instrumented {
    pub program: Program,
    points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
enum Claim {
    Equals(i128),
    AtLeast(i128),
    AtMost(i128),
    /// Against another variable. `Less` and `Greater` allow equality.
    Ordered(Ordering, usize),
}

pub struct Invariants {
    points: Vec<Point>,
    /// By point, each about one variable.
    claims: BTreeMap<usize, Vec<(usize, Claim)>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broken {
    pub function: String,
    pub line: usize,
    pub is_exit: bool,
    pub invariant: String,
    pub values: String,
}

pub fn instrument(program: &Program) -> Instrumented {
    let mut points = Vec::new();
    let mut watch = |file: &SourceFile| with_unit(file, |unit| render(unit, |node| watched(node, &mut points)));
    let files = program
        .files
        .iter()
        .map(|file| if is_c(file) { SourceFile::new(&file.path, watch(file)) } else { file.clone() });
    Instrumented { program: Program { files: files.collect() }, points }
}

fn watched<'a>(node: Node<'a>, points: &mut Vec<Point>) -> Option<Template<'a>> {
    let is_body = node.is(Kind::Block) && node.parent_is(Kind::Function);
    if !is_body && !node.is(Kind::Return) {
        return None;
    }
    let name = node.item().declared_name()?;
    let mut variables = parameters(node.item());
    let mut values: Vec<_> = (0..variables.len()).map(|index| format!("nub_given_{index}")).collect();
    let mut point = Point {
        function: name.text().to_str_lossy().into_owned(),
        line: node.unit.source.line(name.span().start),
        is_exit: !is_body,
        variables: variables.clone(),
    };
    if is_body {
        let copy = |(value, (name, _)): (&String, &(String, bool))| format!("unsigned long long {value} = {name}; ");
        let copies: String = values.iter().zip(&variables).map(copy).collect();
        points.push(point);
        return Some(
            Template::new(format!("{{ {copies}{} @0 }}", report(points.len() - 1, &values)), [node]).needing(PRINTER),
        );
    }
    let result = name.symbol()?.ty.signature()?.result.value();
    variables.push(("result".to_owned(), signedness(&result)?));
    values.push("(unsigned long long)nub_result".to_owned());
    point.variables = variables;
    // A function's returns are one point, which follows its entry.
    if points.last().is_none_or(|last| !last.is_exit || last.function != point.function) {
        points.push(point);
    }
    let declaration = node.unit.spell(&result, "nub_result")?;
    let text = format!("{{ {declaration} = (@0); {} return nub_result; }}", report(points.len() - 1, &values));
    Some(Template::new(text, [node.first_child()?]))
}

fn parameters(function: Node) -> Vec<(String, bool)> {
    let declarator = function.child(Role::Declarator).into_iter().flat_map(Node::subtree);
    let is_own = |node: &Node| node.is(Kind::Parameter) && !node.ancestors().any(|outer| outer.is(Kind::Parameter));
    let names = declarator.filter(is_own).filter_map(Node::declared_name);
    names.filter_map(|name| Some((name.text().to_str_lossy().into_owned(), signedness(&name.symbol()?.ty)?))).collect()
}

fn report(point: usize, values: &[String]) -> String {
    let (formats, arguments) =
        (" %llx".repeat(values.len()), values.iter().fold(String::new(), |all, value| all + ", " + value));
    format!("if (nub_points++ < {LONGEST_TRACE}) dprintf(1, \"{MARKER}{point}{formats}\\n\"{arguments});")
}

/// The points that a run reached, in order, each with its values.
fn events<'a>(points: &'a [Point], output: &'a [u8]) -> impl Iterator<Item = (usize, Vec<i128>)> {
    output.split_str(MARKER).skip(1).filter_map(|piece| {
        let mut fields = piece.split_once_str("\n")?.0.to_str().ok()?.split_whitespace();
        let point: usize = fields.next()?.parse().ok()?;
        let value =
            |(_, is_signed): &(String, bool)| Some(number(u64::from_str_radix(fields.next()?, 16).ok()?, *is_signed));
        Some((point, points.get(point)?.variables.iter().map(value).collect::<Option<_>>()?))
    })
}

impl Instrumented {
    /// What holds in every one of these outputs of good runs.
    pub fn infer(&self, outputs: &[Vec<u8>]) -> Invariants {
        let mut samples = BTreeMap::<usize, BTreeMap<usize, Vec<Vec<i128>>>>::new();
        for (run, output) in outputs.iter().enumerate() {
            for (point, values) in events(&self.points, output) {
                samples.entry(point).or_default().entry(run).or_default().push(values);
            }
        }
        // Too little is known of a point that most runs never reach.
        samples.retain(|_, runs| runs.len() * 2 > outputs.len());
        let claims = samples.into_iter().map(|(point, runs)| {
            let runs: Vec<_> = runs.into_values().collect();
            let about = |variable| {
                let claims = bounds(&runs, variable).into_iter().chain(orderings(&runs, variable));
                claims.map(move |claim| (variable, claim)).collect::<Vec<_>>()
            };
            (point, (0..self.points[point].variables.len()).flat_map(about).collect())
        });
        Invariants { points: self.points.clone(), claims: claims.collect() }
    }
}

/// A limit that most runs reach is the program's. Any other is luck, and the next run may pass it, so it gets a margin.
fn bounds(runs: &[Vec<Vec<i128>>], variable: usize) -> Vec<Claim> {
    let values = || runs.iter().flatten().map(|sample| sample[variable]);
    let (Some(least), Some(most)) = (values().min(), values().max()) else { return Vec::new() };
    let margin = |limit| {
        let reaching = runs.iter().filter(|run| run.iter().any(|sample| sample[variable] == limit)).count();
        if reaching * 2 > runs.len() { 0 } else { most - least }
    };
    match least == most {
        true => vec![Claim::Equals(least)],
        false => vec![Claim::AtLeast(least - margin(least)), Claim::AtMost(most + margin(most))],
    }
}

fn orderings(runs: &[Vec<Vec<i128>>], variable: usize) -> impl Iterator<Item = Claim> {
    (0..variable).filter_map(move |other| {
        let seen: BTreeSet<_> = runs.iter().flatten().map(|sample| sample[variable].cmp(&sample[other])).collect();
        match (seen.contains(&Ordering::Less), seen.contains(&Ordering::Greater)) {
            (true, true) => None,
            (less, greater) => Some(Claim::Ordered(greater.cmp(&less), other)),
        }
    })
}

impl Invariants {
    pub fn count(&self) -> usize {
        self.claims.values().map(Vec::len).sum()
    }

    /// Whether a run printed any values at all.
    pub fn can_judge(&self, output: &[u8]) -> bool {
        events(&self.points, output).next().is_some()
    }

    pub fn first_broken(&self, output: &[u8]) -> Option<Broken> {
        events(&self.points, output).find_map(|(index, values)| {
            let point = &self.points[index];
            let holds = |(variable, claim): &&(usize, Claim)| match *claim {
                Claim::Equals(constant) => values[*variable] == constant,
                Claim::AtLeast(limit) => values[*variable] >= limit,
                Claim::AtMost(limit) => values[*variable] <= limit,
                Claim::Ordered(order, other) => {
                    [order, Ordering::Equal].contains(&values[*variable].cmp(&values[other]))
                }
            };
            let (variable, claim) = self.claims.get(&index)?.iter().find(|claim| !holds(claim))?;
            let name = |variable: usize| point.variables[variable].0.clone();
            let (order, right) = match *claim {
                Claim::Equals(constant) => (Ordering::Equal, constant.to_string()),
                Claim::AtLeast(limit) => (Ordering::Greater, limit.to_string()),
                Claim::AtMost(limit) => (Ordering::Less, limit.to_string()),
                Claim::Ordered(order, other) => (order, name(other)),
            };
            let symbol = ["<=", "==", ">="][(order as isize + 1) as usize];
            let shown: Vec<_> =
                values.iter().enumerate().map(|(place, value)| format!("{} = {value}", name(place))).collect();
            Some(Broken {
                function: point.function.clone(),
                line: point.line,
                is_exit: point.is_exit,
                invariant: format!("{} {symbol} {right}", name(*variable)),
                values: shown.join(", "),
            })
        })
    }
}
