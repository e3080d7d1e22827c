//! Instances of packages, parsers, controls and externs.

use std::rc::Rc;

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role, Substitution, Type};

use super::expressions::child;
use super::flow::Jump;
use super::{Argument, Device, Machine, Value};
use crate::error::{Result, cannot_model, quote, unsupported};
use crate::term::Term;

#[derive(Clone)]
pub struct Object<'a> {
    /// Of its type.
    pub declaration: Node<'a>,
    /// What made it.
    pub origin: Node<'a>,
    /// For the control plane, without the top-level parser or control.
    pub name: String,
    /// Those of its constructor.
    pub arguments: Vec<Argument<'a>>,
    pub generics: Substitution,
}

/// How a top-level parser or control ended.
pub struct Ending<'a> {
    /// Those of its parameters.
    pub values: Vec<Value<'a>>,
    pub is_rejected: Term<'a>,
}

impl<'a> Object<'a> {
    /// One with no constructor arguments.
    pub fn plain(declaration: Node<'a>, name: String) -> Self {
        Self { declaration, origin: declaration, name, arguments: Vec::new(), generics: Substitution::new() }
    }

    pub fn parameters(&self) -> Vec<Node<'a>> {
        self.declaration.list(Role::Parameters).collect()
    }

    /// The parsers and controls in a package, each under the path of parameters that leads to it.
    pub fn blocks(&self, path: &str) -> Vec<(String, Self)> {
        match self.declaration.kind() {
            Kind::Parser | Kind::Control => vec![(path.to_owned(), self.clone())],
            Kind::Prototype => {
                let inside = |argument: &Argument<'a>| match &argument.value {
                    Value::Object(object) => object.blocks(&format!("{path}.{}", argument.parameter.name().as_bstr())),
                    _ => Vec::new(),
                };
                self.arguments.iter().flat_map(inside).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub fn main(&mut self) -> Result<Option<Rc<Object<'a>>>> {
        let Some(main) = self.unit.global("main").filter(|main| main.is(Kind::Instance)) else { return Ok(None) };
        if let Value::Object(object) = self.instantiate(main, "")? { Ok(Some(object)) } else { cannot_model(main) }
    }

    /// The control-plane name of a declaration inside the instance `scope`.
    pub(super) fn qualified(&self, declaration: Node<'a>, scope: &str) -> String {
        let own = declaration.control_plane_name().to_str_lossy();
        let whole = own.strip_prefix('.').map_or_else(|| format!("{scope}.{own}"), str::to_owned);
        // One pass puts the name of the top-level block before the names in it.
        let is_top_level = |part: &&str| {
            let mut items = self.unit.programs().flat_map(Node::children);
            part.is_empty() || items.any(|item| item.name() == part.as_bytes() && is_in_package(item))
        };
        let parts: Vec<&str> = whole.split('.').collect();
        let skipped = parts[..parts.len() - 1].iter().copied().take_while(is_top_level).count();
        parts[skipped..].join(".")
    }

    /// `node` is a declaration of an instance, a constructor call, or the name of a block that is applied directly.
    pub(super) fn instantiate(&mut self, node: Node<'a>, scope: &str) -> Result<Value<'a>> {
        if node.child(Role::Body).is_some() {
            return unsupported(format!("an extern may call back into `{}`", quote(node)));
        }
        let ty = self.type_of(node);
        let Some(declaration) = ty.declaration(self.unit) else { return cannot_model(node) };
        let parameters: Vec<Node> = match declaration.kind() {
            Kind::Extern => node.declaration().into_iter().flat_map(|own| own.list(Role::Parameters)).collect(),
            Kind::Prototype => declaration.list(Role::Parameters).collect(),
            _ => declaration.list(Role::Constructor).collect(),
        };
        let generics = ty.substitution(self.unit);
        let mut arguments = self.step(|machine| machine.copy_in(node, &parameters, &generics, Vec::new()))?;
        arguments.sort_by_key(|argument| argument.parameter.index);
        let name = self.qualified(if node.is(Kind::Instance) { node } else { declaration }, scope);
        // An instance with no name is known by the parameter that it is passed for.
        for (parameter, _) in
            super::arguments::written(node, &parameters)?.into_iter().filter(|(_, own)| own.is(Kind::Call))
        {
            for argument in arguments.iter_mut().filter(|argument| argument.parameter == parameter) {
                if let Value::Object(object) = &mut argument.value {
                    Rc::make_mut(object).name = format!("{name}.{}", parameter.name().as_bstr());
                }
            }
        }
        Ok(Value::Object(Rc::new(Object { declaration, origin: node, name, arguments, generics })))
    }

    /// Runs a parser or control whose parameters have been declared.
    pub(super) fn run_body(&mut self, object: &Object<'a>) -> Result<()> {
        let block = object.declaration;
        let outer = std::mem::replace(&mut self.scope, object.name.clone());
        self.catch(&[Jump::Return, Jump::Accept], |machine| {
            object.arguments.iter().for_each(|argument| machine.declare(argument.parameter, argument.value.clone()));
            let mut locals =
                block.children().filter(|own| matches!(own.kind(), Kind::Variable | Kind::Constant | Kind::Instance));
            locals.try_for_each(|local| machine.execute(local))?;
            if block.is(Kind::Parser) { machine.run_states(block) } else { machine.execute(child(block, Role::Body)?) }
        })?;
        self.scope = outer;
        Ok(())
    }

    /// A zero for each parameter of a top-level block, or for an extern an instance named after its position.
    pub fn zeros(&mut self, block: &Object<'a>) -> Result<Vec<Argument<'a>>> {
        let zero = |(position, parameter): (usize, Node<'a>)| {
            let ty: Type = parameter.ty().substitute(&block.generics);
            let value = match ty.declaration(self.unit).filter(|declaration| declaration.is(Kind::Extern)) {
                Some(declaration) => {
                    let object = Object::plain(declaration, format!("parameter{position}"));
                    Value::Object(Rc::new(Object { generics: ty.substitution(self.unit), ..object }))
                }
                None => self.storage(&ty, parameter)?,
            };
            Ok(Argument::new(parameter, value))
        };
        block.parameters().into_iter().enumerate().map(zero).collect()
    }

    /// Runs a top-level block as the architecture does. An `exit` or a rejection ends only this block.
    pub fn run(&mut self, block: &Object<'a>, values: &[Value<'a>]) -> Result<Ending<'a>> {
        let zeros = self.zeros(block)?;
        self.generics = block.generics.clone();
        self.scoped(|machine| {
            let (first, since, mut is_rejected) =
                (machine.declarations.len(), machine.jumps.len(), machine.terms.truth(false));
            for (zero, value) in zeros.iter().zip(values) {
                let is_data = !matches!(zero.value, Value::Object(_));
                machine.declare(zero.parameter, if is_data { value.conform(&zero.value)? } else { zero.value.clone() });
            }
            machine.catch(&[Jump::Exit], |machine| {
                machine.run_body(&Object { name: String::new(), ..block.clone() })?;
                is_rejected = machine.land(Jump::Reject, since);
                Ok(())
            })?;
            Ok(Ending { values: machine.state.variables[first..].to_vec(), is_rejected })
        })
    }
}

fn is_in_package(item: Node) -> bool {
    let is_global = |name: Node| name.enclosing(Kind::Instance).is_some_and(|own| own.parent_is(Kind::Program));
    matches!(item.kind(), Kind::Parser | Kind::Control) && item.uses().any(is_global)
}
