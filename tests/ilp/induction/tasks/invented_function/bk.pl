east(at(X,Y),at(Z,Y)):-X<20,Z is X+1.
north(at(X,Y),at(X,Z)):-Y<20,Z is Y+1.
west(at(X,Y),at(Z,Y)):-X>0,Z is X-1.
south(at(X,Y),at(X,Z)):-Y>0,Z is Y-1.
