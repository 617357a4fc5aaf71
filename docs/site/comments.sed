# Marks the plain comments of a header as documentation for Doxygen.

/clang-format o/s/.*//

# The first comment describes the file. Any other describes what follows it, or what shares its line.
1s,^/\*,/** @file\n *,
1!s,^( *)/\* ,\1/** ,
s,([^ ] +)/\* ,\1/**< ,

# Doxygen would take these for HTML, and an indented line for prose.
s,<stria/[a-z]+\.h>,`&`,g
s,^ \*   ,&    ,
