:- modeh(1,add(z,+n,-n)). :- modeh(1,add(s(+n),+n,s(-n))). :- modeb(1,add(+n,+n,-n)).
