add(z,z,z).
add(z,s(z),s(z)).
add(s(z),s(z),s(s(z))).
add(s(s(z)),s(z),s(s(s(z)))).
add(s(s(z)),z,s(s(z))).
add(s(z),s(s(z)),s(s(s(z)))).
