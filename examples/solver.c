/* An ordinary MPI program, which scripts/demo times. Nothing in it knows of corale.
 * It finds the largest eigenvalue of a dense matrix by power iteration: each rank holds some rows, so every
 * step needs an allgather of the vector and an allreduce for its norm. */
#include <mpi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS_PER_RANK = 8 };

/* Every row of the matrix is 1, 2, ..., n, so the eigenvalue is n(n+1)/2. Returns the rows' sum of squares. */
static double multiply(const double *vector, int n, double scale, double *rows)
{
    double squares = 0;
    for (int row = 0; row < ROWS_PER_RANK; row++) {
        double sum = 0;
        for (int column = 0; column < n; column++)
            sum += (column + 1) * vector[column];
        rows[row] = sum * scale;
        squares += rows[row] * rows[row];
    }
    return squares;
}

int main(int argc, char **argv)
{
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
    int n = ROWS_PER_RANK * size;
    double vector[n];
    for (int i = 0; i < n; i++)
        vector[i] = 1;

    double norm = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        double rows[ROWS_PER_RANK];
        double squares = multiply(vector, n, 1 / norm, rows);
        MPI_Allgather(rows, ROWS_PER_RANK, MPI_DOUBLE, vector, ROWS_PER_RANK, MPI_DOUBLE, MPI_COMM_WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        norm = sqrt(squares);
    }
    if (rank == 0)
        printf("eigenvalue %.3f after %ld steps in %.3f s\n", norm, steps, MPI_Wtime() - start);
    return MPI_Finalize();
}
