//! What is still worth buying, given all that the store knows. The plan is made afresh after each task.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use nub_signatures::Mark;
use nub_signatures::cluster::least_needs;
use nub_store::campaign::Fact;

use super::REDUCTION;
use super::evidence::{BLAME, PASS_LISTING};
use super::lead::Lead;
use super::triggers::Lesson;
use crate::campaign::Lab;
use crate::campaign::overview::{Basis, Bug, Overview, Status};

/// Reductions that find no trigger sort nothing but themselves, so a tool gets only this many more of them than of the
/// other kind.
const FRUITLESS_REDUCTIONS: usize = 3;
/// For a specific message, how many cases may be reduced to see whether it is one bug in all its versions.
const MOST_REPRESENTATIVES: usize = 3;
/// For a specific message, how many cases may be reduced for each cause that features have shown so far.
const REDUCTIONS_PER_CAUSE: usize = 4;

pub(super) enum Work {
    /// Tries a known trigger on failures that nothing explains.
    Rewrite(Lesson),
    /// Runs reduced cases on the versions that they have not met.
    Confirm,
    /// Reads which features cases use, to compare them with a reduced case. It takes no run.
    Survey,
    /// Reduces one of the leads. The lessons are the tool's.
    Reduce(Vec<Lesson>),
    Blame(Vec<String>),
    Bisect,
}

pub(super) struct Task {
    pub work: Work,
    /// The bug or group, in words.
    pub about: String,
    pub leads: Vec<Lead>,
    /// Cases of the tool that are already reduced, which the next should be unlike.
    pub reduced: Vec<Lead>,
}

pub(super) struct Planner<'a> {
    pub lab: &'a Lab<'a>,
    pub overview: &'a Overview,
    pub chosen: &'a dyn Fn(&Bug) -> bool,
    /// The tool whose history is at hand, and the name of the step that bisects it.
    pub history: Option<(&'a str, String)>,
}

type Dossier<'a> = (&'a Bug, Vec<Lead>);

impl Planner<'_> {
    /// Most promising first: cheap runs that sort many failures, then reductions, then passes, then builds.
    pub fn tasks(&self) -> Vec<Task> {
        let mut by_tool = BTreeMap::<&str, Vec<Dossier>>::new();
        for bug in self.overview.groups() {
            by_tool
                .entry(&bug.tool)
                .or_default()
                .push((bug, Lead::all(self.lab, bug, &self.overview.versions(&bug.tool))));
        }
        let mut tasks: Vec<_> = by_tool.into_iter().flat_map(|(tool, bugs)| self.for_tool(tool, &bugs)).collect();
        tasks.retain(|(_, task)| !task.leads.is_empty());
        tasks.sort_by_key(|(promise, task)| (task.stage(), Reverse(*promise)));
        tasks.into_iter().map(|(_, task)| task).collect()
    }

    fn for_tool(&self, tool: &str, bugs: &[Dossier]) -> Vec<((bool, usize), Task)> {
        let all = || bugs.iter().flat_map(|(_, leads)| leads);
        let reduced: Vec<_> = all().filter(|lead| lead.reduced().is_some()).cloned().collect();
        let mut lessons: Vec<_> = reduced.iter().filter_map(|lead| Lesson::taught_by(self.lab, lead)).collect();
        lessons.sort_by_key(|lesson| Reverse(lesson.ribbon.versions(Mark::Fail).count()));
        let fruitless = reduced.iter().filter(|lead| lead.pin.signature.generic && lead.trigger().is_none()).count();
        let sorts_by_reducing = fruitless < lessons.len() + FRUITLESS_REDUCTIONS;
        let has_switches = all().next().is_some_and(|lead| !lead.tool.profile().switches.is_empty());
        let can_blame = has_switches || !all().any(|lead| lead.has_given_up(PASS_LISTING));
        let passes: Vec<_> = bugs.iter().filter_map(|(bug, _)| bug.pass.clone()).collect();

        let mut tasks = Vec::new();
        let wanted: Vec<_> = bugs.iter().filter(|(bug, _)| (self.chosen)(bug)).collect();
        let mut add =
            |promise, work, about, leads| tasks.push((promise, Task { work, about, leads, reduced: Vec::new() }));
        let among_wanted = |keep: &dyn Fn(&Lead) -> bool| {
            wanted.iter().flat_map(|(_, leads)| leads).filter(|lead| keep(lead)).cloned().collect::<Vec<_>>()
        };
        for lesson in &lessons {
            let leads = among_wanted(&|lead| is_unexplained(lead) && lesson.fits(lead) && !lesson.was_tried_on(lead));
            add((true, 0), Work::Rewrite(lesson.clone()), lesson.rewrites.join(", "), leads);
        }
        let misses_a_version = |lead: &Lead| {
            lead.reduced().is_some_and(|case| {
                lead.installed(self.lab).iter().any(|tool| self.lab.read(case, tool.version()).is_none())
            })
        };
        add((true, 0), Work::Confirm, format!("reduced cases of {tool}"), among_wanted(&misses_a_version));
        for (bug, leads) in &wanted {
            let (promise, about) =
                ((bug.status == Status::New && bug.fixed.is_none(), bug.cases), format!("{} {}", bug.id, bug.title));
            let mut worth_reducing = self.worth_reducing(bug, leads, sorts_by_reducing);
            if bug.basis == Basis::Signature && leads.iter().any(|lead| lead.features().is_some()) {
                let unread = leads.iter().filter(|lead| lead.features().is_none()).cloned().collect();
                add(promise, Work::Survey, about.clone(), unread);
                if worth_reducing.is_empty() {
                    worth_reducing.extend(of_unknown_cause(leads, &reduced).cloned());
                }
            }
            add(promise, Work::Reduce(lessons.clone()), about.clone(), worth_reducing);
            // A switch costs one run. A search through the passes costs a dozen, and is kept for what has no trigger.
            let is_worth_blaming = |lead: &&Lead| match lead.reduced() {
                Some(_) => lead.pin.signature.pass.is_none(),
                None => lead.pin.signature.generic && (has_switches || lead.trigger().is_none()),
            };
            let is_blamed = |lead: &&Lead| {
                lead.has_given_up(BLAME) || lead.facts.iter().any(|fact| matches!(fact, Fact::Pass { .. }))
            };
            let mut leads: Vec<_> =
                leads.iter().filter(|lead| can_blame && is_worth_blaming(lead) && !is_blamed(lead)).cloned().collect();
            // Until it is known that the tool can turn passes off, one lead is enough to find out.
            leads.truncate(if has_switches || all().any(|lead| is_blamed(&lead)) { usize::MAX } else { 1 });
            add(promise, Work::Blame(passes.clone()), about, leads);
        }
        if let Some((_, step)) = self.history.as_ref().filter(|(own, _)| *own == tool) {
            let has = |lead: &Lead, wanted: fn(&Fact) -> bool| lead.facts.iter().any(wanted);
            let is_bisected = |lead: &Lead| {
                lead.has_given_up(step)
                    || has(lead, |fact| matches!(fact, Fact::Fixed { .. }))
                        && has(lead, |fact| matches!(fact, Fact::Introduced { .. }))
            };
            add((true, 0), Work::Bisect, format!("failures of {tool}"), among_wanted(&|lead| !is_bisected(lead)));
        }
        for (_, task) in
            tasks.iter_mut().filter(|(_, task)| matches!(task.work, Work::Reduce(_)) && task.leads.len() > 1)
        {
            task.reduced.clone_from(&reduced);
        }
        tasks
    }

    /// The leads from which one is to be chosen.
    fn worth_reducing(&self, bug: &Bug, leads: &[Lead], sorts_by_reducing: bool) -> Vec<Lead> {
        let open = || leads.iter().filter(|lead| lead.reduced().is_none() && !lead.has_given_up(REDUCTION));
        let done: Vec<_> = leads.iter().filter_map(|lead| Some(lead.ribbon_of(self.lab, lead.reduced()?))).collect();
        if let Some(begun) = open().find(|lead| lead.reduction().is_some()) {
            return vec![begun.clone()];
        }
        if leads.iter().filter(|lead| lead.has_given_up(REDUCTION)).count() >= FRUITLESS_REDUCTIONS + done.len() {
            return Vec::new();
        }
        let unexplained = || open().filter(|lead| is_unexplained(lead)).cloned().collect::<Vec<_>>();
        match (bug.basis, bug.trigger.is_some()) {
            (Basis::Unsorted, _) if sorts_by_reducing => unexplained(),
            (Basis::Unsorted, _) => Vec::new(),
            (_, true) if sorts_by_reducing && !unexplained().is_empty() => unexplained(),
            _ if done.is_empty() => open().take(1).cloned().collect(),
            _ if done.len() >= MOST_REPRESENTATIVES => Vec::new(),
            // A case that fails only where the reduced ones pass may be another bug with the same message.
            _ => {
                let is_apart = |lead: &&Lead| {
                    lead.ribbon
                        .versions(Mark::Fail)
                        .all(|version| done.iter().all(|ribbon| ribbon.0[version] == Mark::Pass))
                };
                open().find(is_apart).cloned().into_iter().collect()
            }
        }
    }
}

/// One assertion can guard against several faults. A case that lacks something of each reduced case with its signature
/// may show another, and one that has the features of several could be any of them.
fn of_unknown_cause<'a>(leads: &'a [Lead], reduced: &[Lead]) -> Option<&'a Lead> {
    let key = &leads.first()?.pin.signature.key;
    let alike: Vec<_> = reduced.iter().filter(|other| other.pin.signature.key == *key).collect();
    let needs = least_needs(alike.iter().filter_map(|other| other.features()));
    let causes =
        |lead: &Lead| needs.iter().filter(|needed| lead.features().is_some_and(|own| own.is_superset(needed))).count();
    let is_open = |lead: &&Lead| lead.features().is_some() && lead.reduced().is_none() && !lead.has_given_up(REDUCTION);
    let doubtful = leads.iter().filter(is_open).filter(|lead| causes(lead) != 1);
    doubtful.min_by_key(|lead| causes(lead) > 0).filter(|_| alike.len() < REDUCTIONS_PER_CAUSE * needs.len())
}

fn is_unexplained(lead: &Lead) -> bool {
    lead.pin.signature.generic && lead.trigger().is_none() && lead.reduced().is_none() && !lead.has_given_up(REDUCTION)
}

impl Task {
    fn stage(&self) -> u8 {
        match self.work {
            Work::Confirm | Work::Survey => 0,
            Work::Rewrite(_) => 1,
            Work::Reduce(_) => 2,
            Work::Blame(_) => 3,
            Work::Bisect => 4,
        }
    }
}
