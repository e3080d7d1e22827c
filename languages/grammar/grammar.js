// @ts-check
// P4-16. After a change, run `.ci/check-grammar --write`.
//
// The specification's grammar asks the lexer whether a name is a type. Here casts, type arguments and declarations
// are told apart by what follows them, so a file parses without the files that it includes.

/** Binary operators, loosest first. */
const BINARY = [
  ["||"],
  ["&&"],
  ["==", "!="],
  ["<", ">", "<=", ">="],
  ["|"],
  ["^"],
  ["&"],
  ["<<", ">>"],
  ["++", "+", "-", "|+|", "|-|"],
  ["*", "/", "%"],
];
const CONDITIONAL = 1;
const LOOSEST_BINARY = 2;
const PREFIX = LOOSEST_BINARY + BINARY.length;
const POSTFIX = PREFIX + 1;

/** @typedef {GrammarSymbols<string>} Symbols */

/** @param {RuleOrLiteral} item */
const commas = (item) => seq(item, repeat(seq(",", item)));

/** @param {string} open @param {RuleOrLiteral} item @param {string} close */
const list = (open, item, close) => seq(open, optional(seq(commas(item), optional(","))), close);

/** @param {RuleOrLiteral} item */
const braces = (item) => seq("{", repeat(item), "}");

/** @param {Symbols} $ */
const annotated = ($) => optional($._annotations);

/** @param {Symbols} $ */
const name = ($) => field("name", $.identifier);

/** @param {Symbols} $ */
const generic = ($) => seq(name($), optional(field("type_parameters", $.type_parameters)));

/** @param {Symbols} $ */
const typed = ($) => seq(field("type", $._type), name($), repeat($.dimension));

/** @param {Symbols} $ */
const initialized = ($) => seq("=", field("value", $._expression));

/** @param {Symbols} $ */
const parameters = ($) => field("parameters", $.parameters);

/** @param {Symbols} $ @param {string} keyword */
const blockHead = ($, keyword) => seq(annotated($), keyword, generic($), parameters($));

/** @param {Symbols} $ */
const constructor = ($) => optional(field("constructor", $.parameters));

/** @param {Symbols} $ @param {RuleOrLiteral} base */
const member = ($, base) => prec(POSTFIX, seq(field("base", base), ".", field("member", $.identifier)));

/** @param {Symbols} $ @param {RuleOrLiteral} base */
const index = ($, base) => seq(field("base", base), "[", field("index", $._expression), "]");

/** @param {Symbols} $ @param {RuleOrLiteral} base */
const slice = ($, base) =>
  seq(
    field("base", base),
    "[",
    field("left", $._expression),
    field("operator", choice(":", "+:")),
    field("right", $._expression),
    "]",
  );

/** @param {Symbols} $ */
const typeArguments = ($) => field("type_arguments", $.type_arguments);

/** @param {Symbols} $ @param {RuleOrLiteral} base */
const call = ($, base) => seq(field("base", base), optional(typeArguments($)), field("arguments", $.arguments));

/** @param {RuleOrLiteral} operand @param {(operator: string) => boolean} allowed */
const binary = (operand, allowed) =>
  choice(
    ...BINARY.map((operators, level) => {
      const [first, ...others] = operators.filter(allowed);
      const operator = field("operator", others.length ? choice(first, ...others) : first);
      return prec.left(LOOSEST_BINARY + level, seq(field("left", operand), operator, field("right", operand)));
    }),
  );

/** @param {RuleOrLiteral} operand */
const conditional = (operand) =>
  prec.right(CONDITIONAL, seq(field("condition", operand), "?", field("then", operand), ":", field("else", operand)));

module.exports = grammar({
  name: "p4",
  word: ($) => $.identifier,
  extras: ($) => [/\s|\\\r?\n/, $.comment, $.directive],

  conflicts: ($) => [
    [$.named_type, $._expression],
    [$.named_type, $._target],
    [$.named_type, $.extern],
    [$._callee, $._expression],
    [$._callee, $._expression, $.named_type],
  ],

  rules: {
    program: ($) =>
      repeat(
        choice(
          $._type_declaration,
          $._local,
          $.constant_set,
          $.extern,
          $.extern_function,
          $.prototype,
          $.parser,
          $.control,
          $.action,
          $.function,
          ";",
        ),
      ),

    // Types.

    _type: ($) => choice($.base_type, $.sized_type, $.named_type, $.specialized_type, $.array_type),
    base_type: (_) => choice("bool", "error", "match_kind", "string", "int", "bit", "void"),
    sized_type: ($) => seq(field("keyword", choice("bit", "int", "varbit")), "<", field("width", $._width), ">"),
    // The specification wants brackets around a computed width. p4c also reads one without, unless it holds a `>`.
    _width: ($) =>
      choice(
        $.integer,
        $.identifier,
        $.parenthesized,
        alias($._width_slice, $.slice),
        alias($._width_binary, $.binary),
        alias($._width_conditional, $.conditional),
      ),
    _width_slice: ($) => prec(POSTFIX, slice($, $._width)),
    _width_binary: ($) => binary($._width, (operator) => !operator.includes(">")),
    _width_conditional: ($) => conditional($._width),
    named_type: ($) => choice($.identifier, $.global_name),
    specialized_type: ($) => seq(field("base", choice($.named_type, "tuple")), typeArguments($)),
    array_type: ($) => seq(field("base", $._type), $.dimension),
    dimension: ($) => seq("[", $._expression, "]"),
    type_arguments: ($) => seq("<", optional(commas(choice($._type, $.dont_care))), ">"),
    type_parameters: ($) => seq("<", commas($.identifier), ">"),

    // Declarations.

    _type_declaration: ($) => choice($.record, $.enum, $.typedef),
    record: ($) =>
      seq(annotated($), field("keyword", choice("header", "header_union", "struct")), generic($), braces($.field)),
    field: ($) => seq(annotated($), typed($), ";"),
    enum: ($) => seq(annotated($), "enum", optional(field("type", $._type)), name($), list("{", $.enumerator, "}")),
    constant_set: ($) => seq(field("keyword", choice("error", "match_kind")), list("{", $.enumerator, "}")),
    enumerator: ($) => seq(name($), optional(initialized($))),
    typedef: ($) =>
      seq(
        annotated($),
        field("keyword", choice("typedef", "type")),
        field("type", choice($._type, $.record, $.enum)),
        name($),
        repeat($.dimension),
        ";",
      ),

    _local: ($) => choice($.constant, $.variable, $.instance),
    constant: ($) => seq(annotated($), "const", typed($), initialized($), ";"),
    variable: ($) => seq($._variable, ";"),
    _variable: ($) => seq(annotated($), typed($), optional(initialized($))),
    instance: ($) =>
      seq(
        annotated($),
        field("type", $._type),
        field("arguments", $.arguments),
        name($),
        repeat($.dimension),
        optional(seq("=", field("body", $.methods))),
        ";",
      ),
    methods: ($) => braces(choice($.function, $.instance)),

    parameters: ($) => seq("(", optional(commas($.parameter)), ")"),
    parameter: ($) => seq(annotated($), optional(field("direction", $.direction)), typed($), optional(initialized($))),
    direction: (_) => choice("in", "out", "inout"),

    _signature: ($) => seq(field("type", $._type), generic($), parameters($)),
    function: ($) => seq(annotated($), $._signature, field("body", $.block)),
    action: ($) => seq(annotated($), "action", name($), parameters($), field("body", $.block)),
    extern_function: ($) => seq(annotated($), "extern", $._signature, ";"),
    extern: ($) => seq(annotated($), "extern", generic($), choice(braces($.method), ";")),
    method: ($) => seq(annotated($), choice(seq(optional("abstract"), $._signature), seq(name($), parameters($))), ";"),
    prototype: ($) => seq(choice(...["parser", "control", "package"].map((keyword) => blockHead($, keyword))), ";"),

    // Parsers.

    parser: ($) => seq(blockHead($, "parser"), constructor($), braces(choice($._local, $.value_set, $.state))),
    value_set: ($) =>
      seq(
        annotated($),
        "value_set",
        "<",
        field("type", $._type),
        ">",
        "(",
        field("size", $._expression),
        ")",
        name($),
        ";",
      ),
    state: ($) => seq(annotated($), "state", name($), "{", repeat($._block_item), optional($.transition), "}"),
    transition: ($) => seq("transition", choice(seq(field("target", $.identifier), ";"), $.select)),
    select: ($) => seq("select", field("arguments", $.arguments), braces($.select_case)),
    select_case: ($) => seq(field("keys", $._keyset), ":", field("target", $.identifier), ";"),
    _keyset: ($) => choice($._key, $.key_tuple),
    _key: ($) => choice($._expression, $._pattern),
    _pattern: ($) => choice($.key_range, $.default, $.dont_care),
    key_tuple: ($) => seq("(", choice($._pattern, seq($._key, ",", commas($._key))), ")"),
    key_range: ($) => seq(field("left", $._expression), choice("&&&", ".."), field("right", $._expression)),

    // Controls.

    control: ($) =>
      seq(
        blockHead($, "control"),
        constructor($),
        "{",
        repeat(choice($._local, $.action, $.table)),
        "apply",
        field("body", $.block),
        "}",
      ),
    table: ($) => seq(annotated($), "table", name($), braces(choice($.keys, $.actions, $.entries, $.property))),
    keys: ($) => seq("key", "=", braces($.key)),
    key: ($) => seq(field("value", $._expression), ":", field("match_kind", $.identifier), annotated($), ";"),
    actions: ($) => seq("actions", "=", braces($.listed_action)),
    listed_action: ($) => seq(annotated($), field("value", $._target), ";"),
    entries: ($) => seq(annotated($), optional("const"), "entries", "=", braces($.entry)),
    entry: ($) =>
      seq(
        optional("const"),
        optional($.priority),
        field("keys", $._keyset),
        ":",
        field("value", $._target),
        annotated($),
        ";",
      ),
    priority: ($) => seq("priority", "=", choice($.integer, $.parenthesized), ":"),
    property: ($) => seq(annotated($), optional("const"), name($), initialized($), ";"),

    // Statements.

    block: ($) => seq(annotated($), braces($._block_item)),
    _block_item: ($) => choice($._local, $._statement),
    _statement: ($) =>
      choice($.block, $.assignment, $.call_statement, $.if, $.switch, $.for, $.for_in, $.return, $.jump, $.empty),
    assignment: ($) => seq($._assignment, ";"),
    _assignment: ($) =>
      seq(
        field("left", $._target),
        field("operator", choice("=", "*=", "/=", "%=", "+=", "-=", "|+|=", "|-|=", "<<=", ">>=", "&=", "|=", "^=")),
        field("right", $._expression),
      ),
    call_statement: ($) => seq(alias($._target_call, $.call), ";"),
    if: ($) =>
      prec.right(
        seq(
          annotated($),
          "if",
          "(",
          field("condition", $._expression),
          ")",
          field("then", $._statement),
          optional(seq("else", field("else", $._statement))),
        ),
      ),
    switch: ($) => seq(annotated($), "switch", "(", field("value", $._expression), ")", braces($.switch_case)),
    switch_case: ($) =>
      prec.right(seq(field("label", choice($._expression, $.default)), ":", optional(field("body", $.block)))),
    for: ($) =>
      seq(
        annotated($),
        "for",
        "(",
        optional(commas(choice(alias($._variable, $.variable), $._step))),
        ";",
        field("condition", $._expression),
        ";",
        optional(commas($._step)),
        ")",
        field("body", $._statement),
      ),
    _step: ($) => choice(alias($._assignment, $.assignment), alias($._target_call, $.call)),
    for_in: ($) =>
      seq(
        annotated($),
        "for",
        "(",
        alias($._variable, $.variable),
        "in",
        field("value", choice($._expression, $.key_range)),
        ")",
        field("body", $._statement),
      ),
    return: ($) => seq("return", optional(field("value", $._expression)), ";"),
    jump: (_) => seq(choice("exit", "break", "continue"), ";"),
    empty: (_) => ";",

    // What can start a statement. It leaves out lists, whose brace would read as a block.

    _target: ($) =>
      choice(
        $.identifier,
        $.global_name,
        $.this,
        $.parenthesized,
        alias($._target_member, $.member),
        alias($._target_index, $.index),
        alias($._target_slice, $.slice),
        alias($._target_call, $.call),
      ),
    _target_member: ($) => member($, choice($._target, $.specialized_type)),
    _target_index: ($) => index($, $._target),
    _target_slice: ($) => slice($, $._target),
    _target_call: ($) => call($, $._target),

    // Expressions.

    _expression: ($) =>
      choice(
        $.identifier,
        $.global_name,
        $.this,
        $.integer,
        $.boolean,
        $.string,
        $.dots,
        $.invalid,
        $.parenthesized,
        $.list,
        $.member,
        $.index,
        $.slice,
        $.call,
        $.unary,
        $.cast,
        alias($._typed_list, $.cast),
        $.binary,
        $.conditional,
      ),
    global_name: ($) => seq(".", $.identifier),
    parenthesized: ($) => seq("(", $._expression, ")"),
    list: ($) => list("{", choice($._expression, $.named_value), "}"),
    arguments: ($) => seq("(", optional(commas(choice($._expression, $.named_value, $.dont_care))), ")"),
    named_value: ($) => seq(name($), "=", field("value", choice($._expression, $.dont_care))),
    member: ($) => member($, choice($._expression, alias("error", $.identifier))),
    index: ($) => prec(POSTFIX, index($, $._expression)),
    slice: ($) => prec(POSTFIX, slice($, $._expression)),
    _callee: ($) => choice($.identifier, $.global_name, $.member),
    call: ($) => prec.dynamic(1, call($, $._callee)),
    unary: ($) => prec(PREFIX, seq(field("operator", choice("!", "~", "-", "+")), field("value", $._expression))),
    // `(a) - b` reads as a subtraction. If `a` is a type, the result has that type all the same.
    cast: ($) => prec.dynamic(-1, prec(PREFIX, seq("(", field("type", $._type), ")", field("value", $._expression)))),
    // p4c 1.2.0 reads and prints `T { a = 1 }` for what is now `(T) { a = 1 }`.
    _typed_list: ($) => seq(field("type", $.named_type), field("value", $.list)),
    binary: ($) => binary($._expression, () => true),
    conditional: ($) => conditional($._expression),

    // Annotations. A body is any tokens with balanced brackets.

    _annotations: ($) => prec.right(repeat1($.annotation)),
    annotation: ($) =>
      prec.right(choice(seq("@", name($), optional($.annotation_body)), /@pragma[ \t]([^\n"]|"[^"]*")*/)),
    annotation_body: ($) =>
      choice(seq("(", repeat($._annotation_token), ")"), seq("[", repeat($._annotation_token), "]")),
    _annotation_token: ($) => choice($.annotation_body, $.identifier, $.integer, $.string, $.punctuation),
    punctuation: (_) => /[^\s\w()\[\]"]/,

    // Tokens.

    identifier: (_) => /[A-Za-z_]\w*/,
    integer: (_) => /([0-9]+[ws])?(0[xX][0-9a-fA-F_]+|0[bBoOdD][0-9_]+|[0-9][0-9_]*)/,
    boolean: (_) => choice("true", "false"),
    string: (_) => /"([^"\\]|\\(.|\n))*"/,
    this: (_) => "this",
    dots: (_) => "...",
    invalid: (_) => "{#}",
    default: (_) => "default",
    dont_care: (_) => "_",
    comment: (_) => token(choice(/\/\/[^\n]*/, /\/\*[^*]*\*+([^/*][^*]*\*+)*\//)),
    directive: (_) => /#([^\n\\]|\\(.|\r?\n))*/,
  },
});
