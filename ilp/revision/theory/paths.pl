:- module(sortal_paths, [paths/6]).
:- set_module(base(system)).
:- autoload(library(lists), [append/3, member/2, reverse/2]).
:- autoload(library(solution_sequences), [limit/2]).

/** <module> Relational path-finding (Richards and Mooney 1992)

The background is a graph, whose nodes are Type-Constant. Two searches, one from each end, meet in
the middle. A link is link(From, To, Goal, Nodes): Goal leads from the node From to the node To, and
Nodes has those of all its arguments.
*/

most_paths(60).  % Of one length, between one pair of nodes.

%!  paths(+Links, +From, +To, +Longest, +Inferences, -Paths) is det.
%
%   Paths are those found within Inferences, the shortest first. Each is [Forward, Backward], where
%   the first has the steps from From and the second those from To. A step is [Goal, Nodes].

paths(Given, From, To, Longest, Inferences, Paths) :-
    findall(link(Start, End, Goal-Guarded, Nodes),
            ( member(link(Start, End, Goal, Nodes), Given),
              sortal_sandbox:guarded(user:Goal, Guarded) ),
            Links),
    most_paths(Most),
    catch(call_with_inference_limit(
              forall(( between(1, Longest, Length), limit(Most, path(Links, From, To, Length, Path)) ),
                     sortal_trials:note(Length-Path)),
              Inferences, _),
          error(_, _), true),
    sortal_trials:notes(Found),
    findall(Path, member(_-Path, Found), Paths).

path(Links, From, To, Length, [Forward, Backward]) :-
    Back is Length // 2,
    Forth is Length - Back,
    findall(End-(Seen-Steps), walk(Back, Links, To, [From, To], End, Seen, Steps), Halves),
    trie_new(Ends),
    forall(member(End-_, Halves), ignore(trie_insert(Ends, End))),
    walk(Forth, Links, From, [From], Middle, Passed, Forward),
    trie_lookup(Ends, Middle, _),
    member(Middle-(Seen-Backward), Halves),
    \+ ( member(Node, Passed), Node \== Middle, Node \== From, memberchk(Node, Seen) ).

walk(0, _, Node, Seen, Node, Seen, []) :-
    !.
walk(Length, Links, Node, Seen0, End, Seen, [[Goal, Nodes]|Steps]) :-
    member(Link, Links),
    copy_term(Link, link(Node, Next, Goal-Guarded, Nodes)),
    catch(Guarded, error(_, _), fail),
    ground(Nodes),
    \+ memberchk(Next, Seen0),
    Left is Length - 1,
    walk(Left, Links, Next, [Next|Seen0], End, Seen, Steps).
