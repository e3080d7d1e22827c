//! Runs statements and local declarations.

use nub_languages::p4::{Kind, Node, Role};
use num_bigint::BigInt;

use super::expressions::child;
use super::flow::Jump;
use super::places::Place;
use super::value::{Value, mistyped};
use super::{Device, Machine, operators};
use crate::error::{Result, cannot_model};
use crate::term::Term;

/// Enough for a loop that any 8-bit value bounds.
const MAX_ITERATIONS: usize = 257;

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn execute(&mut self, node: Node<'a>) -> Result<()> {
        if !self.is_live() {
            return Ok(());
        }
        self.step(|machine| match node.kind() {
            Kind::Annotation | Kind::Empty => Ok(()),
            Kind::Variable | Kind::Constant | Kind::Instance => machine.local(node),
            Kind::Block => machine.scoped(|machine| node.children().try_for_each(|child| machine.execute(child))),
            Kind::CallStatement => node.children().try_for_each(|call| machine.execute(call)),
            Kind::Call => machine.call(node).map(drop),
            Kind::Assignment => machine.assign(node),
            Kind::If => {
                let condition = machine.condition(node, Role::Condition)?;
                machine.branch(&[condition], |machine, arm| {
                    node.child([Role::Then, Role::Else][arm]).map_or(Ok(()), |body| machine.execute(body))
                })
            }
            Kind::Switch => machine.switch(node),
            Kind::For => machine.catch(&[Jump::Break], |machine| machine.counted_loop(node)),
            Kind::ForIn => machine.catch(&[Jump::Break], |machine| machine.loop_over(node)),
            Kind::Return => machine.leave_function(node),
            Kind::Jump => {
                machine.jump(match node.text().first() {
                    Some(b'e') => Jump::Exit,
                    Some(b'b') => Jump::Break,
                    _ => Jump::Continue,
                });
                Ok(())
            }
            _ => cannot_model(node),
        })
    }

    fn local(&mut self, node: Node<'a>) -> Result<()> {
        let value = match (node.kind(), node.child(Role::Value)) {
            (Kind::Instance, _) => self.instantiate(node, &self.scope.clone())?,
            (Kind::Constant, Some(value)) => self.initializer(value, node)?,
            (_, value) => {
                let zero = self.storage(&self.type_of(node), node)?;
                match value {
                    Some(value) => self.evaluate(value)?.conform(&zero)?,
                    None => self.uninitialized(&zero),
                }
            }
        };
        self.declare(node, value);
        Ok(())
    }

    fn assign(&mut self, node: Node<'a>) -> Result<()> {
        let place = self.place(child(node, Role::Left)?)?;
        let value = match node.text_of(Role::Operator).strip_suffix(b"=").unwrap_or_default() {
            b"" => self.operand(node, Role::Right)?,
            operator => {
                let old = self.read(&place)?;
                operators::binary(self.terms, operator, &old, &self.operand(node, Role::Right)?)?
            }
        };
        self.write(&place, &value)
    }

    /// A function's result is the variable that its declaration stands for.
    fn leave_function(&mut self, node: Node<'a>) -> Result<()> {
        if let Some(value) = node.child(Role::Value) {
            let value = self.evaluate(value)?;
            let result = node.enclosing(Kind::Function).and_then(|function| self.variable(function));
            let variable = result.filter(|&own| !matches!(self.state.variables[own], Value::Void));
            let Some(variable) = variable else { return cannot_model(node) };
            self.write(&Place { variable, path: Vec::new() }, &value)?;
        }
        self.jump(Jump::Return);
        Ok(())
    }

    fn switch(&mut self, node: Node<'a>) -> Result<()> {
        let subject = self.operand(node, Role::Value)?;
        let cases: Vec<Node> = node.children_of(Kind::SwitchCase).collect();
        let mut conditions = Vec::new();
        for &case in &cases {
            let label = child(case, Role::Label)?;
            conditions.push(match (&subject, label.declaration()) {
                (Value::Applied(_, runs), Some(action)) => {
                    self.terms.any(runs.iter().filter(|run| run.0 == action.index).map(|run| run.1))
                }
                _ => self.matches(label, std::slice::from_ref(&subject))?,
            });
        }
        self.branch(&conditions, |machine, arm| {
            cases[arm..].iter().find_map(|case| case.child(Role::Body)).map_or(Ok(()), |body| machine.execute(body))
        })
    }

    fn iterate(&mut self, node: Node<'a>, goes_on: Term<'a>) -> Result<()> {
        self.when(!goes_on, |machine| {
            machine.jump(Jump::Break);
            Ok(())
        })?;
        self.catch(&[Jump::Continue], |machine| machine.execute(child(node, Role::Body)?))
    }

    fn counted_loop(&mut self, node: Node<'a>) -> Result<()> {
        let condition = child(node, Role::Condition)?;
        let (start, update): (Vec<Node>, Vec<Node>) =
            node.children().filter(|part| part.role() == Role::Other).partition(|part| part.index < condition.index);
        start.iter().try_for_each(|&part| self.execute(part))?;
        for _ in 0..MAX_ITERATIONS {
            if self.is_live() {
                let goes_on = self.condition(node, Role::Condition)?;
                self.iterate(node, goes_on)?;
                update.iter().try_for_each(|&part| self.execute(part))?;
            }
        }
        self.give_up();
        Ok(())
    }

    fn loop_over(&mut self, node: Node<'a>) -> Result<()> {
        let Some(declaration) = node.children_of(Kind::Variable).next() else { return cannot_model(node) };
        self.local(declaration)?;
        let place = Place { variable: self.declarations.len() - 1, path: Vec::new() };
        let collection = child(node, Role::Value)?;
        if !collection.is(Kind::KeyRange) {
            return self.evaluate(collection)?.compound()?.values().try_for_each(|element| {
                self.write(&place, element)?;
                self.iterate(node, self.terms.truth(true))
            });
        }
        let model = self.read(&place)?;
        let low = self.operand(collection, Role::Left)?.conform(&model)?;
        let high = self.operand(collection, Role::Right)?.conform(&model)?;
        let mut goes_on = operators::binary(self.terms, b"<=", &low, &high)?.term()?;
        for count in (0..MAX_ITERATIONS).map(BigInt::from) {
            let current @ Value::Scalar(..) = operators::binary(self.terms, b"+", &low, &Value::Integer(count))? else {
                return mistyped();
            };
            self.write(&place, &current)?;
            self.iterate(node, goes_on)?;
            goes_on = !operators::equal(self.terms, &current, &high)?;
        }
        self.give_up();
        Ok(())
    }
}
