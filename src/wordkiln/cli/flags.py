"""What the commands are declared with: Click's own, and headings for a long list of flags."""

import functools
from collections.abc import Callable
from typing import Any, get_args

import click

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


class Option(click.Option):
    def __init__(self, *arguments: Any, section: str = "Options", **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (line := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(line)
        for heading, lines in sections.items():
            with formatter.section(heading):
                formatter.write_dl(lines)


def command(function: Function) -> click.Command:
    summary, *_ = str(function.__doc__).splitlines()
    return click.command(cls=Command, short_help=summary)(function)


def option(*names: str, help: str, **settings: Any) -> Decorator:
    return click.option(*names, help=help, cls=Option, **{"show_default": True} | settings)


def switch(*names: str, help: str, **settings: Any) -> Decorator:
    return option(*names, help=help, is_flag=True, **settings)


def flag_for(name: str, kind: Any, help: str, section: str, default: object = None) -> Decorator:
    """The flag for an argument of Python's. `kind` is a type, or a `Literal` of the choices.

    The `default` is only shown. A flag that is not given is None, so that presets can tell.
    """
    names, choices = spelled(name), get_args(kind)
    help += "" if default is None else f"  [default: {default}]"
    if kind is bool:
        return option(f"{names}/--no-{names[2:]}", help=help, section=section, default=None)
    metavar = "|".join(choices) or None
    return option(names, help=help, section=section, type=str if choices else kind, metavar=metavar)


def spelled(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def all_of(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda done, each: each(done), reversed(decorators), function)


prints_json = switch("--json", "as_json", help="Print JSON.")
