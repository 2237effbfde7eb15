:- module(sortal_policy,
          [ pure_library/1, safe_predicate/2, safe_as_written/2, harmless/1, depends_on_arguments/1,
            off_limits/2, trust/1, trusted/2
          ]).
:- set_module(base(system)).
:- autoload(library(sandbox), [safe_goal/1]).

/** <module> What the sandbox lets a program call and define

library(sandbox) decides, among the built-ins and the libraries that only compute. A few predicates
that it accepts are refused here, because they call goals that it does not see.
*/

:- dynamic verdict/3, trusted_module/1.

%!  pure_library(?Path) is nondet.

pure_library(Path) :-
    '$member'(Path,
              [ aggregate, apply, assoc, clpfd, clp/clpfd, dcg/basics, dif, error, heaps, lists,
                nb_set, occurs, ordsets, pairs, random, rbtrees, solution_sequences, sort, terms,
                ugraphs, varnumbers, when, yall, backward_compatibility, ctypes
              ]).

%!  safe_predicate(+Module, +Goal) is semidet.
%
%   True when any call to Goal's predicate, which Module defines, is as safe as the goals in it.

safe_predicate(Module, Goal) :-
    functor(Goal, Name, Arity, _),
    (   verdict(Name, Arity, Verdict)
    ->  true
    ;   functor(Head, Name, Arity),
        ( safe_in_general(Module, Head) -> Verdict = safe ; Verdict = unsafe ),
        assertz(verdict(Name, Arity, Verdict))
    ),
    Verdict == safe.

safe_in_general(Module, Head) :-
    ( module_property(Module, class(system)) ; pure_library(Module) ),
    !,
    \+ hides_a_call(Head),
    (   predicate_property(sortal_policy:Head, meta_predicate(Modes))
    ->  Modes =.. [_|Kinds],
        Head =.. [_|Arguments],
        idle_arguments(Kinds, Arguments)
    ;   true
    ),
    safe_as_written(sortal_policy, Head).

idle_arguments([], []).
idle_arguments([Kind|Kinds], [Argument|Arguments]) :-
    Kind \== (:),
    Kind \== (//),
    ( ( integer(Kind) ; Kind == (^) ) -> Argument = sortal_sandbox:checked(true) ; true ),
    idle_arguments(Kinds, Arguments).

hides_a_call(Goal) :-
    functor(Goal, Name, _),
    memberchk(Name, [ print_message, message_to_string, term_string, put_attr, put_attrs, undo,
                      b_getval, nb_getval, nb_current, abort, '.' ]).

%!  safe_as_written(+Module, +Goal) is semidet.

safe_as_written(Module, Goal) :-
    \+ \+ catch(safe_goal(Module:Goal), error(_, _), fail).

%!  harmless(+Goal) is semidet.
%
%   True for built-ins that only inspect the program, or write to output, which is thrown away.

harmless(Goal) :-
    functor(Goal, Name, Arity, _),
    memberchk(Name/Arity,
              [ clause/2, current_predicate/1, current_predicate/2, predicate_property/2,
                '$member'/2, nl/0, tab/1, write/1, writeq/1, write_canonical/1, flush_output/0
              ]).

%!  depends_on_arguments(+Goal) is semidet.
%
%   True for the built-ins that are checked at each call.

depends_on_arguments(Goal) :-
    functor(Goal, Name, Arity, _),
    memberchk(Name/Arity,
              [ assert/1, asserta/1, assertz/1, retract/1, retractall/1, format/1, format/2,
                format/3, phrase/2, phrase/3
              ]).

%!  off_limits(+Name, +Arity) is semidet.
%
%   True when Prolog gives a meaning of its own to such a clause: it is a hook, or it is syntax.

off_limits(Name, _) :-
    \+ atom(Name),
    !.
off_limits(Name, _) :-
    sub_atom(Name, 0, _, _, $),
    !.
off_limits(Name, Arity) :-
    (   memberchk(Name, [ term_expansion, goal_expansion, file_search_path, library_directory,
                          prolog_load_file, prolog_file_type, prolog_list_goal, message_hook,
                          thread_message_hook, message_property, prolog_exception_hook,
                          prolog_trace_interception, expand_query, expand_answer ])
    ;   memberchk(Name/Arity,
                  [ exception/3, (:-)/1, (:-)/2, (?-)/1, (-->)/2, (=>)/2, (?=>)/2, (==>)/2, (:=)/2,
                    (:)/2, '[|]'/2, (@)/2, (*->)/2, '|'/2, '.'/2, '.'/3 ])
    ;   Name == call, Arity > 0
    ),
    !.

%!  trust(+Module) is det.
%
%   Let goals call what Module exports. It must pass any term that it calls or asserts through
%   guarded/2 or admitted/2.

trust(Module) :-
    assertz(trusted_module(Module)).

%!  trusted(+Module, +Goal) is semidet.

trusted(sortal_database, own_predicate(_, _, _)) :-
    !.
trusted(Module, Goal) :-
    trusted_module(Module),
    functor(Goal, Name, Arity, _),
    module_property(Module, exports(Exports)),
    memberchk(Name/Arity, Exports).

:- multifile sandbox:safe_meta/2.

sandbox:safe_meta(sortal_sandbox:Goal, []) :-
    functor(Goal, checked, _).
