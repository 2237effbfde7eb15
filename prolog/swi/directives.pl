:- module(sortal_directives, [guard_source//3]).
:- set_module(base(system)).
:- use_module(policy).
:- use_module(sandbox).
:- use_module(wire).

/** <module> The terms of a source file in the sandbox

A declaration is kept if it concerns only the program. Any other directive is a goal like the rest.
*/

%!  guard_source(+Term, +Module, -Guarded)// is det.

guard_source((?- Directive), Module, Guarded) -->
    !,
    guard_source((:- Directive), Module, Guarded).
guard_source((:- Directive), Module, (:- Guarded)) -->
    !,
    { directive(Directive, Module, Guarded) }.
guard_source(Clause, Module, Guarded) -->
    guard_clause(Clause, Module, Guarded).

directive((First, Second), Module, Guarded) =>
    directive(First, Module, A),
    directive(Second, Module, B),
    Guarded = (A, B).
directive(initialization(Goal), Module, Guarded) =>
    directive(initialization(Goal, after_load), Module, Guarded).
directive(initialization(Goal, When), Module, Guarded), ( When == now ; When == after_load ) =>
    Guarded = initialization(sortal_directives:run(Module:Goal), When).
directive(module(Name, Exports), _, Guarded) =>
    (   free_name(Name), about_the_program(Exports)
    ->  assertz(own_module(Name)),
        Guarded = module(Name, Exports)
    ;   refuse('the sandbox does not allow a module with this name, or with these exports')
    ).
directive([Spec|Specs], Module, Guarded) =>
    directive(consult([Spec|Specs]), Module, Guarded).
directive(Directive, _, Guarded), loading(Directive, Resolved) =>
    Guarded = Resolved.
directive(Directive, _, Guarded), declaration(Directive) =>
    Guarded = Directive.
directive(Goal, Module, Guarded) =>
    Guarded = sortal_directives:run(Module:Goal).

run(Goal) :-
    guarded(Goal, Guarded),
    call_with_inference_limit(Guarded, 100_000_000, Result),
    (   Result == inference_limit_exceeded
    ->  refuse('this directive reached the limit of 100,000,000 inferences')
    ;   true
    ).

declaration(set_prolog_flag(Flag, Value)) =>
    ground(Flag-Value),
    memberchk(Flag, [double_quotes, back_quotes, occurs_check, prefer_rationals]).
declaration(table(Specs)) =>
    about_the_program(Specs),
    forall(part(Specs, Part), plain_table(Part)).
declaration(Directive), callable(Directive) =>
    functor(Directive, Name, Arity, _),
    memberchk(Name/Arity,
              [ (dynamic)/1, (discontiguous)/1, (multifile)/1, (meta_predicate)/1, op/3,
                style_check/1, encoding/1
              ]),
    \+ ( part(Directive, Part), ( var(Part) ; Part = _:_ ) ).
declaration(_) =>
    fail.

free_name(Module) :-
    atom(Module),
    ( own_module(Module) ; \+ current_module(Module) ),
    \+ exists_source(library(Module)),
    \+ pure_library(Module).

% It names no other module, and no hook.
about_the_program(Term) :-
    \+ (   part(Term, Part),
           nonvar(Part),
           ( Part = _:_ ; Part = Name/Arity, off_limits(Name, Arity) )
       ).

% A table may neither call a goal to merge its answers, nor wrap a built-in.
plain_table(lattice(_)) => fail.
plain_table(po(_)) => fail.
plain_table(Name/Arity) =>
    functor(Head, Name, Arity),
    \+ predicate_property(system:Head, system).
plain_table(_) => true.

part(Term, Term).
part(Term, Part) :-
    compound(Term),
    arg(_, Term, Argument),
    part(Argument, Part).

loading(Directive, Resolved) :-
    compound(Directive),
    compound_name_arguments(Directive, How, [Specs|Imports]),
    (   Imports = [Names]
    ->  How == use_module,
        \+ ( part(Names, Part), ( var(Part) ; Part = (_ as _) ) )
    ;   Imports == [],
        memberchk(How, [use_module, ensure_loaded, consult, include])
    ),
    ground(Specs),
    (   is_list(Specs)
    ->  findall(File, ( '$member'(Spec, Specs), loadable(How, Spec, File) ), Files)
    ;   loadable(How, Specs, Files)
    ),
    compound_name_arguments(Resolved, How, [Files|Imports]).

% Python reads any file outside the library, and sees that it is in the folder.
loadable(How, library(Name), library(Name)) :-
    memberchk(How, [use_module, ensure_loaded]),
    pure_library(Name),
    !.
loadable(_, Spec, File) :-
    ( atomic(Spec) ; Spec = _/_ ),
    absolute_file_name(Spec, File, [extensions([pl, '']), access(read), expand(false)]),
    \+ file_name_extension(_, qlf, File),
    \+ sortal_loader:in_library(File),
    !.
loadable(_, Spec, _) :-
    format(atom(Message), 'the sandbox does not allow loading ~q', [Spec]),
    refuse(Message).
