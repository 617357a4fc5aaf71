// What the programs of one cell read and write.
#pragma once

struct cell_offset {
    int along[3];
};

struct cell {
    const kernel_arguments &args;
    int index[3];
    real *locals;

    SHARED cell_number number(cell_offset by = {}) const
    {
        cell_number found = 0;

        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            if (!IS_FLAT[axis])
                found = found * args.extent[axis] + neighbour_of(index[axis], by.along[axis],
                                                                 args.extent[axis], PERIODIC[axis]);
        return found;
    }
    SHARED real field(int i, cell_offset by = {}) const
    {
        return args.read(i, number(by));
    }
    SHARED real place(int axis, cell_offset by = {}) const
    {
        const int d = by.along[axis];
        return real(PERIODIC[axis] ? wrapped(index[axis], d, args.extent[axis]) : index[axis] + d);
    }
    SHARED real beyond(int axis, cell_offset by) const
    {
        return is_beyond(index[axis], by.along[axis], args.extent[axis]);
    }
    SHARED real noise(int i) const
    {
        const four_words x = draw(args.seed, args.step, number(), i / 4);
        const two_normals pair = i & 2 ? normals_of(x.c, x.d) : normals_of(x.a, x.b);
        return i & 1 ? pair.second : pair.first;
    }
    SHARED real random(int i) const
    {
        return uniform_number(args.seed, number(), i);
    }
    SHARED real uniform(int i) const
    {
        return args.uniforms[i];
    }
    SHARED real local(int i) const
    {
        return locals[i];
    }
    SHARED bool is_active() const
    {
        return MASK < 0 || field(MASK) != 0;
    }
};

struct cell_outputs {
    real *locals, *values, *a;
    int size;

    SHARED void local(int i, real x) const
    {
        locals[i] = x;
    }
    SHARED void vector(int i, real x) const
    {
        values[i] = x;
    }
    SHARED void matrix(int i, int j, real x) const
    {
        a[i * size + j] = x;
    }
};
