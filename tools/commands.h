/* Each takes its own name as argv[0], and returns the exit status. */
#pragma once

int run_command(int argc, const char **argv);
int env_command(int argc, const char **argv);
int doctor_command(int argc, const char **argv);
int topo_command(int argc, const char **argv);
int settings_command(int argc, const char **argv);
int bench_command(int argc, const char **argv);
int tune_command(int argc, const char **argv);
