//! Copy-in and copy-out.

use nub_languages::p4::{Kind, Node, Role, Substitution, Type};

use super::flow::Jump;
use super::places::Place;
use super::{Device, Machine, Value};
use crate::error::{Result, cannot_model};
use crate::term::Term;

#[derive(Clone)]
pub struct Argument<'a> {
    pub parameter: Node<'a>,
    pub value: Value<'a>,
    /// Where it is copied out to.
    pub(super) place: Option<Place<'a>>,
}

impl<'a> Argument<'a> {
    pub fn new(parameter: Node<'a>, value: Value<'a>) -> Self {
        Self { parameter, value, place: None }
    }

    pub fn is_only_written(&self) -> bool {
        self.parameter.text_of(Role::Direction) == b"out"
    }
}

/// The arguments that a call writes, in its order, each with its parameter.
pub(super) fn written<'a>(call: Node<'a>, parameters: &[Node<'a>]) -> Result<Vec<(Node<'a>, Node<'a>)>> {
    let pair = |(position, argument): (usize, Node<'a>)| {
        let parameter = match argument.name() {
            b"" => parameters.get(position),
            name => parameters.iter().find(|parameter| parameter.name() == name),
        };
        parameter.map_or_else(|| cannot_model(call), |&parameter| Ok((parameter, argument.unnamed())))
    };
    call.list(Role::Arguments).enumerate().map(pair).collect()
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    /// What the type parameters of `callee` stand for in a call, after those that are `known`.
    pub(super) fn instantiation(&self, call: Node<'a>, callee: Node<'a>, known: &Substitution) -> Result<Substitution> {
        let given = call.list(Role::TypeArguments).map(|argument| self.type_of(argument));
        let unknowns = callee.list(Role::TypeParameters).map(|parameter| parameter.index);
        let mut found: Substitution = unknowns.zip(given.chain(std::iter::repeat(Type::Unknown))).collect();
        for (parameter, argument) in written(call, &callee.list(Role::Parameters).collect::<Vec<_>>())? {
            parameter.ty().infer(&self.type_of(argument), &mut found);
        }
        Ok([&found[..], known, &self.generics].concat())
    }

    /// Evaluates a call's arguments in the order written, then the defaults of parameters that are not `supplied`.
    pub(super) fn copy_in(
        &mut self,
        call: Node<'a>,
        parameters: &[Node<'a>],
        generics: &Substitution,
        supplied: Vec<Argument<'a>>,
    ) -> Result<Vec<Argument<'a>>> {
        let mut arguments = Vec::new();
        for (parameter, node) in written(call, parameters)? {
            let zero = self.zero(&parameter.ty().substitute(generics))?;
            let place = (parameter.is_written() && !node.is(Kind::DontCare)).then(|| self.place(node)).transpose()?;
            let mut argument = Argument { parameter, value: Value::Void, place };
            argument.value = match (&argument.place, zero) {
                (Some(place), zero) if !argument.is_only_written() => self.read(place)?.conform(&zero)?,
                (None, zero) if !node.is(Kind::DontCare) => self.evaluate(node)?.conform(&zero)?,
                (_, Value::Void) => return cannot_model(call),
                (_, zero) => self.uninitialized(&zero),
            };
            arguments.push(argument);
        }
        for &parameter in parameters {
            if arguments.iter().any(|argument| argument.parameter == parameter) {
                continue;
            }
            match (supplied.iter().find(|argument| argument.parameter == parameter), parameter.child(Role::Value)) {
                (Some(argument), _) => arguments.push(argument.clone()),
                (_, Some(default)) => {
                    let zero = self.zero(&parameter.ty().substitute(generics))?;
                    arguments.push(Argument::new(parameter, self.evaluate(default)?.conform(&zero)?));
                }
                _ if parameter.is_optional() => {}
                _ => return cannot_model(call),
            }
        }
        Ok(arguments)
    }

    /// Runs `body` with the arguments as variables, and then copies them out.
    pub(super) fn with_arguments<T>(
        &mut self,
        arguments: &[Argument<'a>],
        generics: Substitution,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.generics, generics);
        let result = self.scoped(|machine| {
            let (first, since) = (machine.declarations.len(), machine.jumps.len());
            arguments.iter().for_each(|argument| machine.declare(argument.parameter, argument.value.clone()));
            let result = body(machine)?;
            let copy_out = |machine: &mut Self, happens: Term<'a>| {
                for (variable, argument) in (first..).zip(arguments) {
                    if let Some(place) = &argument.place {
                        let value = machine.state.variables[variable].clone();
                        machine.update(place, &|old| Ok(Value::choose(happens, &value.conform(old)?, old)))?;
                    }
                }
                Ok(())
            };
            let always = machine.terms.truth(true);
            copy_out(machine, always)?;
            machine.intercept(Jump::Exit, since, |machine| copy_out(machine, always))?;
            // The specification does not say whether a parser that rejects copies out.
            machine.intercept(Jump::Reject, since, |machine| {
                let perhaps = machine.undefined(1);
                copy_out(machine, perhaps)
            })?;
            Ok(result)
        });
        self.generics = outer;
        result
    }
}
