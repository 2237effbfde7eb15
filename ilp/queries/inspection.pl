:- module(sortal_query_inspection, [read_goal/3, reached/2, same_worker/1]).
:- set_module(base(system)).

/** <module> Questions about the program of a query, as it stands after the goals so far */

%!  read_goal(+Text, -Goal, -Bindings) is det.
%
%   True when Text spells Goal under the program's operators and flags.

read_goal(Text, Goal, Bindings) :-
    sortal_reader:text_term(Text, user, Written, Bindings),
    ( subsumes_term((?- _), Written) -> Written = (?- Goal) ; Goal = Written ).

%!  same_worker(-Answer) is det.
%
%   Answer is `no` at the first call in a worker, and `yes` afterwards.

same_worker(Answer) :-
    flag(sortal_asked, Before, 1),
    ( Before == 1 -> Answer = yes ; Answer = no ).

%!  reached(+Goal, -Names) is det.
%
%   True when Names has every name in Goal and in the rules that it may call. Atoms count too,
%   since call/N may call them.

reached(Goal, Names) :-
    findall(Module, program_module(Module), Modules),
    trie_new(Seen),
    visit(Goal, Modules, Seen),
    findall(Name, trie_gen(Seen, Name), Names),
    trie_destroy(Seen).

visit(Term, Modules, Seen) :-
    forall(( name_in(Term, Name), trie_insert(Seen, Name), rule_named(Name, Modules, Body) ),
           visit(Body, Modules, Seen)).

name_in(Term, Name) :-
    (   atom(Term)
    ->  Name = Term
    ;   compound(Term),
        ( compound_name_arity(Term, Name, _) ; arg(_, Term, Argument), name_in(Argument, Name) )
    ).

rule_named(Name, Modules, Body) :-
    '$member'(Module, Modules),
    current_predicate(Module:Name/Arity),
    functor(Head, Name, Arity),
    \+ predicate_property(Module:Head, imported_from(_)),
    predicate_property(Module:Head, number_of_rules(Rules)),
    Rules > 0,
    clause(Module:Head, Body),
    Body \== true.

%   program_module(?Module): it is `user`, or a module that the user's files define.

program_module(Module) :-
    current_module(Module),
    (   Module == user
    ->  true
    ;   module_property(Module, class(user)),
        \+ sub_atom(Module, 0, _, _, sortal_)
    ).
