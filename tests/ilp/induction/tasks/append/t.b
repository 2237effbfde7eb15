:- modeh(1,app([+e|+l],+l,[-e|-l])). :- modeh(1,app([],+l,-l)). :- modeb(1,app(+l,+l,-l)).
