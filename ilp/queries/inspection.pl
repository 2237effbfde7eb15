:- module(sortal_query_inspection,
          [ read_goal/3, reached/2, same_worker/1, program_predicate/5, program_clause/5,
            stated/1, consulted/1, library_predicates/1 ]).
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

%!  program_predicate(?Name, ?Arity, -Clauses, -File, -Line) is nondet.
%
%   True when goals can call the program's Name/Arity, whose first clause is at Line of File.

program_predicate(Name, Arity, Clauses, File, Line) :-
    (   sortal_database:own_predicate(Name, Arity, Clauses),
        functor(Head, Name, Arity)
    ;   current_predicate(user:Name/Arity),
        functor(Head, Name, Arity),
        predicate_property(user:Head, imported_from(Module)),
        program_module(Module),
        predicate_property(user:Head, number_of_clauses(Clauses))
    ),
    ( nth_clause(user:Head, 1, Clause) -> clause_place(Clause, File, Line) ; File = [], Line = [] ).

%!  program_clause(+Name, +Arity, -Term, -File, -Line) is nondet.

program_clause(Name, Arity, Term, File, Line) :-
    functor(Head, Name, Arity),
    predicate_property(user:Head, implementation_module(Module)),
    program_module(Module),
    rule(Module:Head, Rule, Clause),
    strip_module(Rule, _, Term),
    clause_place(Clause, File, Line).

%!  consulted(-File) is nondet.
%
%   True when a goal has loaded this file of the user's.

consulted(File) :-
    source_file(File),
    once(source_file_property(File, load_context(user, user, _))),
    exists_file(File),
    \+ sortal_loader:in_library(File),
    forall(source_file_property(File, module(Module)), program_module(Module)).

%!  stated(+Head) is semidet.
%
%   True when Head matches a fact, or a rule of the user's.

stated(Head) :-
    clause(user:Head, Body, Clause),
    \+ generated(Head, Body, Clause, _),
    !.

%   generated(+Head, +Body, +Clause, -Reason): Sortal has added this clause, for that reason.

generated(_, sortal_stored:_, _, Reason) => Reason = stored.
generated(_, sortal_sort_relations:_, _, Reason) => Reason = built_in.
generated(_, sortal_sort_rules:_, _, Reason) => Reason = sort.
generated(isa(_, _), _, Clause, Reason), from_file(Clause, '<text>#') => Reason = sort.
generated(_, _, _, _) => fail.

from_file(Clause, Start) :-
    clause_property(Clause, file(File)),
    file_base_name(File, Base),
    sub_atom(Base, 0, _, _, Start).

%   clause_place(+Clause, -File, -Line): both are [] if the clause is from no file.

clause_place(Clause, File, Line) :-
    (   clause_property(Clause, file(File)), clause_property(Clause, line_count(Line))
    ->  true
    ;   File = [], Line = []
    ).

%!  library_predicates(-Predicates) is det.
%
%   True when Predicates has a [Name, Arity] for each that is built in or autoloadable.

library_predicates(Predicates) :-
    ignore('$find_library'(user, append, 3, _, _)),  % It reads the library's index.
    findall([Name, Arity],
            ( ( current_predicate(system:Name/Arity) ; '$in_library'(Name, Arity, _) ),
              \+ sub_atom(Name, 0, _, _, $)
            ),
            All),
    sort(All, Predicates).
