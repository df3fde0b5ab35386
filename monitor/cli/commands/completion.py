"""Print the shell code for Tab completion, as in: eval "$(monitor completion bash)"."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", type=str.lower, choices=("bash", "zsh", "fish", "powershell"))


def main(options: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["monitor"], shell=options.shell))
    return 0
