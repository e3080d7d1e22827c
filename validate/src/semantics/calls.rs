//! Calls of functions, actions, externs, parsers and controls.

use std::rc::Rc;

use bstr::ByteSlice;
use nub_languages::p4::{Kind, Node, Role};

use super::expressions::child;
use super::flow::Jump;
use super::{Argument, Device, ExternCall, Machine, Object, Value};
use crate::error::{Result, cannot_model};
use crate::term::Term;

impl<'a, D: Device<'a>> Machine<'a, D> {
    pub(super) fn call(&mut self, call: Node<'a>) -> Result<Value<'a>> {
        let base = child(call, Role::Base)?;
        match (base.declaration(), base.text_of(Role::Member)) {
            (Some(callee), _) if callee.declares_type() => self.instantiate(call, &self.scope.clone()),
            (Some(callee), _) if matches!(callee.kind(), Kind::Function | Kind::Action) => {
                self.invoke(call, callee, Vec::new())
            }
            (Some(callee), _) if callee.is(Kind::ExternFunction) => self.call_extern(call, callee, None),
            (Some(method), _) if method.is(Kind::Method) => match self.operand(base, Role::Base)? {
                Value::Object(object) => self.call_extern(call, method, Some(object)),
                _ => cannot_model(call),
            },
            (_, b"apply") => self.apply(call, child(base, Role::Base)?),
            (_, b"") => cannot_model(call),
            (_, name) => self.built_in_method(call, child(base, Role::Base)?, name),
        }
    }

    /// `call` may also be an action's bare name. `supplied` are the control plane's arguments.
    pub(super) fn invoke(
        &mut self,
        call: Node<'a>,
        callee: Node<'a>,
        supplied: Vec<Argument<'a>>,
    ) -> Result<Value<'a>> {
        let generics = self.instantiation(call, callee, &Vec::new())?;
        let arguments = self.copy_in(call, &callee.list(Role::Parameters).collect::<Vec<_>>(), &generics, supplied)?;
        self.with_arguments(&arguments, generics, |machine| {
            let zero = machine.zero(&machine.type_of(callee))?;
            let (result, initial) = (machine.declarations.len(), machine.uninitialized(&zero));
            machine.declare(callee, initial);
            machine.catch(&[Jump::Return], |machine| machine.execute(child(callee, Role::Body)?))?;
            Ok(machine.state.variables[result].clone())
        })
    }

    fn apply(&mut self, call: Node<'a>, receiver: Node<'a>) -> Result<Value<'a>> {
        let target = match receiver.declaration().filter(|_| !receiver.is(Kind::Call)) {
            Some(table) if table.is(Kind::Table) => return self.apply_table(table),
            Some(block) if block.declares_type() => self.instantiate(receiver, &self.scope.clone())?,
            _ if receiver.is(Kind::SpecializedType) => self.instantiate(receiver, &self.scope.clone())?,
            _ => self.evaluate(receiver)?,
        };
        let Value::Object(object) = target else { return cannot_model(call) };
        let known: Vec<_> = object.generics.iter().filter(|(_, ty)| *ty != Default::default()).cloned().collect();
        let generics = [known, self.instantiation(call, object.declaration, &Vec::new())?].concat();
        let arguments = self.copy_in(call, &object.parameters(), &generics, Vec::new())?;
        self.with_arguments(&arguments, generics, |machine| machine.run_body(&object)).map(|()| Value::Void)
    }

    fn call_extern(&mut self, call: Node<'a>, callee: Node<'a>, object: Option<Rc<Object<'a>>>) -> Result<Value<'a>> {
        let generics =
            self.instantiation(call, callee, &object.as_ref().map_or_else(Vec::new, |own| own.generics.clone()))?;
        let mut arguments =
            self.copy_in(call, &callee.list(Role::Parameters).collect::<Vec<_>>(), &generics, Vec::new())?;
        let result = match callee.text_of(Role::Type) {
            b"void" => Value::Void,
            _ => self.storage(&callee.ty().substitute(&generics), call)?,
        };
        let order: Vec<u32> = arguments.iter().map(|argument| argument.parameter.index).collect();
        arguments.sort_by_key(|argument| argument.parameter.index);
        let owner = object.as_ref().map_or(&b""[..], |object| object.declaration.name());
        match (owner, callee.name(), &arguments[..]) {
            (b"", b"verify", [holds, error]) => {
                return self.reject_with(!holds.value.term()?, error.value.term()?).map(|()| result);
            }
            (b"", b"static_assert", [holds, ..]) => return Ok(holds.value.clone()),
            (b"packet_in", method, _) => return self.read_packet(call, method, &arguments, &result),
            (b"packet_out", b"emit", [data]) => return self.emit(callee, &data.value).map(|()| result),
            _ => {}
        }
        let prefix = object.as_ref().map_or_else(String::new, |object| format!("{}.", object.name));
        let name = format!("{prefix}{}", callee.name().as_bstr());
        let mut done = ExternCall { object, arguments, result, ..self.extern_call(name, callee) };
        self.perform(&mut done, self.terms.truth(true))?;
        for argument in order.iter().flat_map(|&index| done.arguments.iter().find(|own| own.parameter.index == index)) {
            argument.place.iter().try_for_each(|place| self.write(place, &argument.value))?;
        }
        Ok(done.result)
    }

    pub(super) fn extern_call(&self, name: String, declaration: Node<'a>) -> ExternCall<'a> {
        let (guard, position) = (self.state.guard, self.state.calls);
        ExternCall { name, declaration, object: None, arguments: Vec::new(), result: Value::Void, guard, position }
    }

    /// Hands a call to the device, for the inputs on which `condition` holds.
    pub(super) fn perform(&mut self, call: &mut ExternCall<'a>, condition: Term<'a>) -> Result<()> {
        call.guard = call.guard & condition;
        if !call.guard.is_zero() {
            self.device.call(call)?;
        }
        if call.has_effects() {
            self.state.calls = condition.choose(call.position + call.position.like(1), call.position);
        }
        Ok(())
    }
}
