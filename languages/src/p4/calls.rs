//! Resolves calls and instances: picks an overload, matches arguments to parameters and infers type arguments.

use rustc_hash::FxHashSet;

use super::resolver::{Resolver, set_type};
use super::syntax::{Kind, Role};
use super::types::{Substitution, Type};
use super::unit::{Node, Unit};

impl<'a> Resolver<'a> {
    pub fn call(&mut self, call: Node<'a>) -> Type {
        call.list(Role::Arguments).for_each(|argument| drop(self.expression(argument)));
        let Some(base) = call.child(Role::Base) else { return Type::Unknown };
        match base.kind() {
            Kind::Member => self.method_call(call, base),
            Kind::Identifier | Kind::GlobalName => {
                let is_callable = |node: &Node| node.child(Role::Parameters).is_some() || node.declares_type();
                let callee = overload(call, self.candidates(base).filter(is_callable));
                match self.refer(base, callee) {
                    Some(callee) if callee.declares_type() => {
                        let arguments = self.type_arguments(call, Some(callee));
                        let ty = if arguments.is_empty() { callee.ty() } else { specialize(callee, arguments) };
                        self.construct(call, ty)
                    }
                    callee => self.invoke(call, callee, Substitution::new()),
                }
            }
            _ => {
                self.expression(base);
                Type::Unknown
            }
        }
    }

    pub fn instance(&mut self, instance: Node<'a>) {
        instance.list(Role::Arguments).for_each(|argument| drop(self.expression(argument)));
        let ty = instance.child(Role::Type).map_or(Type::Unknown, |ty| self.ty(ty));
        let ty = self.construct(instance, ty);
        let methods = || ty.declaration(instance.unit).into_iter().flat_map(|owner| owner.children_of(Kind::Method));
        set_type(instance, self.with_dimensions(ty.clone(), instance));
        self.scoped(|resolver| {
            for member in instance.list(Role::Body) {
                resolver.visit(member);
                if let Some((name, method)) =
                    member.child(Role::Name).zip(methods().find(|m| m.name() == member.name()))
                {
                    resolver.refer(name, Some(method));
                    resolver.pair_parameters(member, method);
                }
            }
        });
    }

    fn method_call(&mut self, call: Node<'a>, member: Node<'a>) -> Type {
        let receiver = self.operand(member, Role::Base);
        let name = member.text_of(Role::Member);
        let substitution = receiver.substitution(call.unit);
        let owner = receiver.declaration(call.unit);
        match (owner.map(Node::kind), name) {
            (Some(Kind::Extern), _) => {
                let methods = owner.into_iter().flat_map(Node::children).filter(|method| method.name() == name);
                let method = self.refer(member, overload(call, methods));
                if let (Some(b"packet_in"), b"extract") | (Some(b"packet_out"), b"emit") = (owner.map(Node::name), name)
                {
                    let data = call.list(Role::Arguments).next().map_or(Type::Unknown, Node::ty);
                    self.require(holds_only_headers(data, call.unit), call, "a packet's part that is not a header");
                }
                self.invoke(call, method, substitution)
            }
            (Some(Kind::Table), b"apply") => owner.map_or(Type::Unknown, |table| Type::Applied(table.index)),
            (Some(Kind::Parser | Kind::Control | Kind::Prototype), b"apply") => {
                self.invoke(call, owner, substitution);
                Type::Void
            }
            (_, b"isValid" | b"setValid" | b"setInvalid") => {
                let is_header = owner.is_some_and(|owner| owner.text_of(Role::Keyword).starts_with(b"header"));
                let is_open = receiver == Type::Unknown || owner.is_some_and(Node::is_type_parameter);
                self.require(is_header || is_open, call, "the validity of what is not a header");
                if name == b"isValid" { Type::Bool } else { Type::Void }
            }
            (_, b"push_front" | b"pop_front") => Type::Void,
            (_, b"minSizeInBits" | b"minSizeInBytes" | b"maxSizeInBits" | b"maxSizeInBytes") => Type::Integer,
            _ => self.invoke(call, None, substitution),
        }
    }

    fn invoke(&mut self, call: Node<'a>, callee: Option<Node<'a>>, mut substitution: Substitution) -> Type {
        let arguments = self.type_arguments(call, callee);
        let Some(callee) = callee else { return Type::Unknown };
        if !callee.declares_type() {
            substitution.extend(specialize(callee, arguments).substitution(call.unit));
        }
        self.bind(call, callee, Role::Parameters, &mut substitution);
        callee.ty().substitute(&substitution)
    }

    fn construct(&mut self, call: Node<'a>, ty: Type) -> Type {
        let Some(owner) = ty.declaration(call.unit) else { return ty };
        let mut substitution = ty.substitution(call.unit);
        match owner.kind() {
            Kind::Extern => {
                let constructors = owner.children_of(Kind::Method).filter(|method| method.child(Role::Type).is_none());
                match overload(call, constructors) {
                    Some(constructor) => self.bind(call, constructor, Role::Parameters, &mut substitution),
                    None => self.require(false, call, "an instance of an extern with no constructor"),
                }
            }
            Kind::Prototype => self.bind(call, owner, Role::Parameters, &mut substitution),
            _ => self.bind(call, owner, Role::Constructor, &mut substitution),
        }
        specialize(owner, substitution.into_iter().map(|(_, ty)| ty).collect())
    }

    fn bind(&mut self, call: Node<'a>, callee: Node<'a>, list: Role, substitution: &mut Substitution) {
        call.facts().declaration.set(Some(callee.index));
        if callee.is(Kind::Method) {
            self.follow(call, callee);
        }
        let parameters: Vec<Node> = callee.list(list).collect();
        let mut pairs = Vec::new();
        for (position, argument) in call.list(Role::Arguments).enumerate() {
            let parameter = match argument.child(Role::Name) {
                Some(name) => self.refer(name, parameters.iter().copied().find(|p| p.name() == name.text())),
                None => parameters.get(position).copied(),
            };
            self.require(parameter.is_some(), argument, "an argument too many");
            pairs.extend(parameter.map(|parameter| (argument, parameter)));
        }
        // A table's list of actions leaves the control plane's arguments out.
        let is_listed = call.parent_is(Kind::ListedAction);
        let is_given = |parameter: &Node| pairs.iter().any(|(_, bound)| bound == parameter);
        self.require(
            is_listed || parameters.iter().all(|p| is_given(p) || p.is_optional()),
            call,
            "a missing argument",
        );
        for &(argument, parameter) in &pairs {
            self.follow(argument, parameter);
            self.infer(parameter.ty(), argument.ty(), call, substitution);
        }
        for (argument, parameter) in pairs {
            self.convert(argument.unnamed(), &parameter.ty().substitute(substitution));
            let is_writable = !parameter.is_written() || argument.unnamed().is_lvalue();
            self.require(is_writable, argument, "an output argument that cannot be written");
        }
    }

    /// A parser or control that is passed for a prototype is matched to it parameter by parameter.
    fn infer(&mut self, formal: Type, actual: Type, call: Node<'a>, substitution: &mut Substitution) {
        let unit = call.unit;
        let prototype = formal.declaration(unit).filter(|node| node.is(Kind::Prototype));
        match prototype.zip(actual.declaration(unit)).filter(|(prototype, block)| prototype != block) {
            Some((prototype, block)) => {
                let (ours, theirs) = (formal.substitution(unit), actual.substitution(unit));
                let mut agrees = prototype.list(Role::Parameters).count() == block.list(Role::Parameters).count();
                for (wanted, given) in prototype.list(Role::Parameters).zip(block.list(Role::Parameters)) {
                    let (wanted_type, given_type) = (wanted.ty().substitute(&ours), given.ty().substitute(&theirs));
                    wanted_type.infer(&given_type, substitution);
                    agrees &= given_type.converts_to(&wanted_type.substitute(substitution), unit)
                        && wanted.text_of(Role::Direction) == given.text_of(Role::Direction);
                }
                let may_differ =
                    block.list(Role::Parameters).chain(prototype.list(Role::Parameters)).any(Node::is_optional);
                self.require(agrees || may_differ, call, "a block that does not match its prototype");
                self.pair_parameters(block, prototype);
            }
            None => formal.infer(&actual, substitution),
        }
    }

    fn pair_parameters(&mut self, definition: Node<'a>, prototype: Node<'a>) {
        for (given, wanted) in definition.list(Role::Parameters).zip(prototype.list(Role::Parameters)) {
            self.follow(given, wanted);
        }
    }
}

fn holds_only_headers(ty: Type, unit: &Unit) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if matches!(ty, Type::Bool | Type::Integer | Type::Bits { .. }) {
            return false;
        }
        if ty
            .declaration(unit)
            .is_some_and(|record| record.text_of(Role::Keyword) == b"struct" && seen.insert(record.index))
        {
            pending.extend(ty.fields(unit).into_iter().flatten().map(|(_, field)| field));
        }
    }
    true
}

fn specialize(generic: Node, arguments: Vec<Type>) -> Type {
    Type::Declared(generic.index, arguments.into()).bounded()
}

/// The first candidate that takes the call's arguments, or failing that the first.
fn overload<'a>(call: Node<'a>, candidates: impl Iterator<Item = Node<'a>>) -> Option<Node<'a>> {
    let given = call.list(Role::Arguments).count();
    candidates.min_by_key(|&candidate| {
        let parameters = || candidate.list(Role::Parameters);
        let counts = parameters().filter(|parameter| !parameter.is_optional()).count()..=parameters().count();
        let is_known = |argument: Node| argument.name().is_empty() || parameters().any(|p| p.name() == argument.name());
        let fits = counts.contains(&given) && call.list(Role::Arguments).all(is_known);
        !(fits || candidate.declares_type() || candidate.is(Kind::Action))
    })
}
