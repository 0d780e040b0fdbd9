/* profile_ctl: finds the command, parses its options, and turns its error into an exit status. */
#include "text/terminal.h"
#include "tools/cli/parser.h"
#include "tools/profile_ctl/command.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

static const command_t *const commands[] = {
    &run_command,    &list_command,     &pause_command, &resume_command, &reset_command,
    &filter_command, &snapshot_command, &top_command,   &serve_command,  &metrics_command,
};

static void print_commands(FILE *out)
{
    fputs("Usage: profile_ctl COMMAND [OPTION...] [OPERAND...]\n"
          "Start a program with profiling, or inspect and control a running one.\n\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = g_strjoin(" ", commands[i]->name, commands[i]->operands, nullptr);

        fprintf(out, "  %-26s%s\n", usage, commands[i]->summary);
    }
    fputs("\nTARGET is the pid of a profiled process, or its profile file.\n"
          "`profile_ctl COMMAND --help` lists a command's options.\n",
          out);
}

static const command_t *find_command(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {};
    g_autofree char *expected = nullptr;
    int index;

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        names[i] = commands[i]->name;
    }
    index = find_choice(name, names);
    if (index >= 0) {
        return commands[index];
    }
    expected = join_choices(names);
    g_set_error(error, CLI_ERROR, STATUS_USAGE, "unknown command \"%s\": expected %s", name,
                expected);
    return nullptr;
}

static bool parse_arguments(const command_t *command, int argc, char **argv,
                            cli_arguments_t *arguments, GError **error)
{
    g_autofree char *usage =
        g_strchomp(g_strdup_printf("profile_ctl %s %s%s", command->name,
                                   command->options ? "[OPTION...] " : "", command->operands));
    cli_syntax_t syntax = {usage, command->summary, command->epilog, command->options,
                           command->stops_at_operand};

    if (!cli_parse(&syntax, argc, argv, arguments, error)) {
        return false;
    }
    if (g_strv_length(arguments->operands) > command->max_operands) {
        return FAIL(error, STATUS_USAGE, "unexpected operand \"%s\"; usage: %s",
                    arguments->operands[command->max_operands], usage);
    }
    return arguments->is_help || g_strv_length(arguments->operands) >= command->min_operands ||
           FAIL(error, STATUS_USAGE, "missing operand; usage: %s", usage);
}

/* argv[0] is the name of the command. */
static bool execute_command(int argc, char **argv, GError **error)
{
    const command_t *command = find_command(argv[0], error);
    cli_arguments_t arguments;

    if (command == nullptr || !parse_arguments(command, argc, argv, &arguments, error)) {
        return false;
    }
    /* Report RLIMIT_FSIZE as a write error. The program that `run` executes would inherit this. */
    if (command != &run_command) {
        signal(SIGXFSZ, SIG_IGN);
    }
    if (!arguments.is_help && !command->run(arguments.operands, error)) {
        return false;
    }
    return fflush(stdout) == 0 ||
           FAIL(error, STATUS_FAILED, "cannot write to standard output: %s", g_strerror(errno));
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = nullptr;

    setlocale(LC_CTYPE, "");
    g_set_prgname("profile_ctl");
    if (argc < 2) {
        print_commands(stderr);
        return STATUS_USAGE;
    }
    if (g_strv_contains((const char *[]){"-V", "--version", nullptr}, argv[1])) {
        puts("profile_ctl (" PACKAGE_NAME ") " PACKAGE_VERSION);
    } else if (!g_strv_contains((const char *[]){"-h", "--help", "help", nullptr}, argv[1])) {
        execute_command(argc - 1, argv + 1, &error);
    } else if (argc > 2) {
        execute_command(2, (char *[]){argv[2], (char[]){"--help"}, nullptr}, &error);
    } else {
        print_commands(stdout);
    }
    if (error == nullptr) {
        return STATUS_OK;
    }
    print_error("%s", error->message);
    return (int)get_exit_status(error);
}
