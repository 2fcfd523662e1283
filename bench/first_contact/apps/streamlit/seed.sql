create table booking (id integer primary key, title text, room text, day text, people integer, catering integer, notes text);
insert into booking values
    (1, 'Budget review', 'Aspen', '2027-02-08', 6, 0, ''),
    (2, 'Sales training', 'Cedar', '2027-02-09', 14, 1, 'Needs the projector'),
    (3, 'Design review', 'Birch', '2027-02-10', 5, 0, ''),
    (4, 'Board meeting', 'Cedar', '2027-02-15', 9, 1, ''),
    (5, 'Supplier meeting', 'Aspen', '2027-02-16', 3, 0, 'Two visitors'),
    (6, 'Safety training', 'Cedar', '2027-02-22', 18, 0, ''),
    (7, 'Team meeting', 'Birch', '2027-02-23', 8, 0, '');
