"""One block of LaTeX as HTML, which is still to be sanitised.

No word of the author's is lost: an unknown command shows its arguments or, if it has none, its own name.
"""

import posixpath
import re
from html import escape
from urllib.parse import quote

from workspaces.evidence.locators import at_page
from workspaces.files.trees import suffix
from workspaces.rendering.budget import current_budget
from workspaces.rendering.figures import IMAGE_TYPES
from workspaces.rendering.latex import formulas, vocabulary
from workspaces.rendering.latex.blocks import MAX_BLOCK_LENGTH, SECTIONING
from workspaces.rendering.latex.documents import LatexDocument
from workspaces.rendering.latex.macros import expand_macros, without_definitions
from workspaces.rendering.latex.tabulars import tabular_html
from workspaces.rendering.latex.vocabulary import Node, argument_nodes, argument_source, command_name, kind_of
from workspaces.text.latex_includes import INCLUDE, included_name

MAX_INCLUDED_IN_PLACE = 10_000  # characters, in one block

_LISTING = re.compile(
    r"\\begin\{(?P<name>verbatim|Verbatim|lstlisting|minted)\}(?:\[[^\[\]]*+\])?(?:\{\w*+\})?\n?"
    r"(?P<block>.*?)(?:\\end\{(?P=name)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[])(?P<inline>[^\n]{0,500}?)(?P=mark)",
    re.DOTALL,
)
_LENGTH = r"-?[\d.]++\s?(?:pt|em|ex|in|[cm]m|\\[a-z]++)"
# Layout whose arguments are not in braces, where the parser would not find them.
_UNBRACED_LAYOUT = re.compile(
    r"\\cmidrule\s*+(?:\[[^\[\]]*+\])?(?:\([^()]*+\))?\s*+\{[^{}]*+\}"
    rf"|(?<=rule)\[{_LENGTH}\]"
    rf"|\\(?:[vh]skip|kern|itemsep|tabcolsep|parskip|parindent)\s*+=?\s*+{_LENGTH}"
    r"|\\looseness\s*+=?\s*+-?\d|\\let\s*+\\[A-Za-z@]++\s*+=?\s*+\\[A-Za-z@]++"
)
_BARE_PERCENT = re.compile(r"(?<!\\)%")
_SECTIONING = re.compile(SECTIONING)
_BLANK_LINE = re.compile(r"\n\s*\n")
_LABEL = re.compile(r"\\label\{([^{}]*+)\}")
_EMPTY_PARAGRAPH = re.compile(r"<p>(?:\s|<br>)*+(?=</?(?:p|h\d|ul|ol|li|table|fig\w+|blockquote|pre)>|\Z)")


class BlockConverter:
    """Converts one block of the file at `path`."""

    def __init__(self, document: LatexDocument, path: str) -> None:
        self.document = document
        self.path = path
        self.image_urls: dict[str, str] = {}  # by their addresses in the HTML
        self._listings: list[str] = []
        self._includes: list[str] = []  # a line of HTML for each
        self._room_to_include = MAX_INCLUDED_IN_PLACE
        self._floats: list[Node] = []  # those that are open

    def convert(self, source: str) -> str | None:
        """Return the HTML of a block, or None if it is too long or tangled, or the page cannot pay for it."""
        if len(source) > 2 * MAX_BLOCK_LENGTH:
            return None
        text = INCLUDE.sub(self._include, _LISTING.sub(self._set_listing_aside, source))
        text = _BARE_PERCENT.sub(r"\\%", text)  # comments are gone, so it is part of an address
        text = _UNBRACED_LAYOUT.sub("", expand_macros(without_definitions(text), self.document.macros))
        if not current_budget().latex.take(len(text)):
            return None
        try:
            markup = self._nodes(vocabulary.parse_latex(text))
        except Exception:  # the parser raises all sorts on odd input, and recurses with each brace
            return None
        return _EMPTY_PARAGRAPH.sub("", f"<p>{markup}") + "".join(self._includes)

    def _set_listing_aside(self, listing: re.Match[str]) -> str:
        if listing["name"]:
            self._listings.append(f"<pre><code>{escape(listing['block'])}</code></pre><p>")
        else:
            self._listings.append(f"<code>{escape(listing['inline'])}</code>")
        return rf"\listing{{{len(self._listings) - 1}}}"

    def _include(self, include: re.Match[str]) -> str:
        """Note a link to an included file. Return its text too if it is a short table or part of a block.

        Running text is better read in its own file, where its lines can be cited.
        """
        path = self.document.included_file(include, self.path)
        if path is None:
            name = escape(included_name(include))
            self._includes.append(f"<p><small>Includes {name}, which is not in the upload.</small></p>")
            return ""
        text = self.document.text_of(path)
        is_alone = include[0] == include.string.strip()
        is_part_of_block = "\\begin{tabular" in text or not is_alone
        is_self_contained = not (_SECTIONING.search(text) or INCLUDE.search(text))
        fits = 0 < len(text) <= self._room_to_include and is_part_of_block and is_self_contained
        link = self._link_to(path)
        self._includes.append(f"<p><small>From {link}</small></p>" if fits else f"<p>Continued in {link}</p>")
        if not fits:
            return ""
        self._room_to_include -= len(text)
        typeset = "\n".join(line for line in text.split("\n") if not line.isspace())
        return _LISTING.sub(self._set_listing_aside, typeset)

    def _link_to(self, path: str) -> str:
        relative_path = posixpath.relpath(f"/{path}", f"/{posixpath.dirname(self.path)}")
        return f'<a href="{quote(relative_path)}">{escape(relative_path)}</a>'

    def _nodes(self, nodes: list[Node]) -> str:
        parts = []
        closing_tags = []
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            if tag := vocabulary.SWITCHES.get(command_name(node)):
                parts.append(f"<{tag}>")
                closing_tags.append(f"</{tag}>")
            elif kind_of(node) == "Macro":
                parts.append(self._command(node, following))
            else:
                parts.append(self._other_node(node))
        return "".join(parts + closing_tags[::-1])

    def _other_node(self, node: Node) -> str:
        match kind_of(node):
            case "Chars":
                return _BLANK_LINE.sub("<p>", escape(node.chars.replace("`", "‘"), quote=False))
            case "Group":
                return self._nodes(node.nodelist)
            case "Specials":
                return escape(vocabulary.LIGATURES.get(node.specials_chars, node.specials_chars))
            case "Math" if node.displaytype == "display":
                return formulas.displayed_formula(vocabulary.source_of(node.nodelist))
            case "Math":
                return formulas.inline_formula(node.nodelist)
            case "Environment":
                return self._environment(node)
        return ""

    def _argument(self, node: Node, index: int = -1) -> str:
        return self._nodes(argument_nodes(node, index))

    def _command(self, node: Node, following: Node | None) -> str:
        name = node.macroname
        if name in vocabulary.LAYOUT:
            return " " if name == "xspace" and node.macro_post_space else ""
        if name in vocabulary.WRAPPERS:
            return self._argument(node)
        if tag := vocabulary.STYLES.get(name):
            return f"<{tag}>{self._argument(node)}</{tag}>"
        if tag := vocabulary.HEADINGS.get(name):
            return f"<{tag}>{self._argument(node)}</{tag}><p>"
        if name in vocabulary.REFERENCES:
            return ", ".join(
                self._reference(name, label.strip()) for label in argument_source(node).split(",")
            )
        if name in vocabulary.CITATIONS:
            keys = escape(argument_source(node)).replace(",", ", ")
            notes = [self._argument(node, 1), self._argument(node, 2)]
            return f"<small>[{', '.join(filter(None, [keys, *notes]))}]</small>"
        if name in vocabulary.ACCENTS:
            return escape(vocabulary.accented_letter(node))
        markup = self._structure(node)
        return self._word(node, following) if markup is None else markup

    def _structure(self, node: Node) -> str | None:
        """Return the HTML of a command that has a form of its own, or None for any other."""
        match node.macroname:
            case "\\" | "newline" | "linebreak":
                return "<br>"
            case "par" | "author":
                return f"<p>{self._argument(node)}"
            case "paragraph" | "subparagraph":
                return f"<p><b>{self._argument(node)}</b> "
            case "item" | "bibitem":
                label = self._argument(node)
                return f"<li><b>{label}</b> " if label else "<li>"
            case "footnote" | "footnotetext" | "thanks":
                return f" <small>({self._argument(node)})</small>"
            case "caption" | "subcaption" | "captionof":
                return f"<figcaption>{self._caption_number(node)}{self._argument(node)}</figcaption>"
            case "includegraphics":
                return self._picture(argument_source(node))
            case "url" | "href":
                address = escape(argument_source(node, 0).replace("\\", ""))
                return (
                    f'<a href="{address}">{address if node.macroname == "url" else self._argument(node)}</a>'
                )
            case "ensuremath":
                return formulas.inline_formula(argument_nodes(node))
            case "ding":
                return vocabulary.DINGBATS.get(argument_source(node), "•")
            case "listing":
                return self._listings[int(argument_source(node))]
        return None

    def _word(self, node: Node, following: Node | None) -> str:
        """Return the text of a symbol, of a step of pseudocode, or of a command that is not known."""
        name = node.macroname
        if name[:1].isupper() and name.lower() in vocabulary.STEPS:
            return f"<br><b>{vocabulary.STEPS[name.lower()]}</b> "
        if arguments := [argument for argument in vocabulary.arguments_of(node) if argument is not None]:
            return " ".join(self._nodes([argument]) for argument in arguments)
        if (symbol := vocabulary.symbol_named(name)) is not None:
            return escape(symbol) + (" " if node.macro_post_space else "")
        if kind_of(following) == "Group" and following and following.nodelist:
            return ""
        return f"<code>\\{escape(name)}</code> "

    def _reference(self, command: str, label: str) -> str:
        labelled = self.document.labels.get(label)
        if labelled is None:
            return f"<code>{escape(label)}</code>"
        names_kind = command in ("cref", "Cref", "autoref")
        return escape(f"{labelled.kind}\xa0{labelled.name}" if names_kind else labelled.name)

    def _caption_number(self, caption: Node) -> str:
        """Return such as "Table 2: ", if the caption is a whole float's and a label follows it there."""
        if len(self._floats) != 1:
            return ""
        (whole,) = self._floats
        label = _LABEL.search(whole.latex_verbatim(), caption.pos - whole.pos)
        labelled = self.document.labels.get(label[1]) if label else None
        return f"<b>{labelled.kind} {escape(labelled.name)}:</b> " if labelled else ""

    def _picture(self, name: str) -> str:
        path = self.document.picture_file(name, self.path)
        if path is None:
            return f'<img src="" alt="{escape(name)}">'  # which is drawn as absent
        if suffix(path) not in (*IMAGE_TYPES, ".pdf"):
            return f"<small>[A picture that a browser cannot show: {self._link_to(path)}]</small>"
        address = f"attachment:{len(self.image_urls)}"
        self.image_urls[address] = self.document.links.raw_url(
            at_page(path, 1) if suffix(path) == ".pdf" else path
        )
        return f'<img src="{address}" alt="{escape(posixpath.basename(path))}">'

    def _environment(self, node: Node) -> str:
        name = node.environmentname
        if name in vocabulary.EQUATIONS:
            return formulas.displayed_formula(vocabulary.source_of(node.nodelist), name)
        if name in vocabulary.TABULARS:
            return tabular_html(node, self._nodes)
        if name == "tikzpicture":
            return "<small>[A drawing that only LaTeX can make]</small>"
        if name in vocabulary.FLOATS:
            self._floats.append(node)
            body = self._nodes(node.nodelist)
            self._floats.pop()
            return f"<figure>{body}</figure><p>"
        body = self._nodes(node.nodelist)
        if tag := vocabulary.LISTS.get(name):
            return f"<{tag}>{body}</{tag}><p>"
        if name == "abstract":
            return f"<h2>Abstract</h2><p>{body}<p>"
        if name in vocabulary.STATEMENTS:
            kind = self._argument(node, 1) or name  # `restatable` is told its kind
            title = self._argument(node, 0)
            heading = f"{kind.capitalize()} ({title})" if title else kind.capitalize()
            return f"<blockquote><p><b>{heading}.</b> {body}</blockquote><p>"
        return f"<blockquote><p>{body}</blockquote><p>" if name in ("quote", "quotation") else body
