"""The characters that stand for LaTeX's commands, and their spelling where there is only ASCII."""

import re
import unicodedata

from ..unescaping import code


def _table(pairs: str) -> dict[str, str]:
    words = pairs.split()
    return dict(zip(words[::2], words[1::2], strict=True))


def _commands(pairs: str) -> dict[str, str]:
    return {rf"\{name}": character for name, character in _table(pairs).items()}


LETTERS = _commands(
    "alpha α beta β gamma γ delta δ varepsilon ε epsilon ϵ zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ lambda λ "
    "mu μ nu ν xi ξ pi π varpi ϖ rho ρ varrho ϱ sigma σ varsigma ς tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω "
    "Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω "
    "ell ℓ hbar ħ infty ∞ partial ∂ nabla ∇ prime ′ dagger † perp ⊥ top ⊤ parallel ∥ circ ∘ star ⋆ ast * surd √ "
    "uparrow ↑ downarrow ↓ dots … ldots … cdots … emptyset ∅ neg ¬ forall ∀ exists ∃ % % # # & & _ _ $ $"
)
SIGNS = {"+": "+", "-": "−"} | _commands("pm ± mp ∓")
PRODUCTS = _commands("cdot · times ×")
RELATIONS = {x: x for x in "=<>:"} | _commands(
    "le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ simeq ≃ sim ∼ approx ≈ equiv ≡ propto ∝ ll ≪ gg ≫ in ∈ notin ∉ mid | "
    "to → rightarrow → mapsto ↦ Rightarrow ⇒ Leftrightarrow ⇔ wedge ∧ vee ∨ cup ∪ cap ∩ bmod mod"
)
OPERATORS = _commands("int ∫ iint ∬ iiint ∭ sum ∑ prod ∏")
OPENING = {"(": "(", "[": "["} | _commands("{ { langle ⟨ lfloor ⌊ lceil ⌈ lvert | lVert ‖")
CLOSING = {")": ")", "]": "]"} | _commands("} } rangle ⟩ rfloor ⌋ rceil ⌉ rvert | rVert ‖")
BARS = {"|": "|", r"\|": "‖", r"\vert": "|"}
ACCENTS = _commands(
    "hat \u0302 widehat \u0302 bar \u0304 overline \u0305 tilde \u0303 widetilde \u0303 dot \u0307 ddot \u0308 "
    "vec \u20d7 check \u030c breve \u0306"
)
FONTS = {r"\mathbf": "BOLD", r"\boldsymbol": "BOLD", r"\mathcal": "SCRIPT", r"\mathbb": "DOUBLE-STRUCK"}
FONTS |= {r"\mathfrak": "FRAKTUR", r"\mathsf": "SANS-SERIF"}
SCRIPTS = {
    "^": dict(
        zip(
            "0123456789+−=()′*abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW",
            "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾′*ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ",
            strict=True,
        )
    ),
    "_": dict(zip("0123456789+−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)),
}

_COMMANDS = LETTERS | RELATIONS | OPERATORS
_SPELLINGS = {x: name[1:].removeprefix("var") for name, x in _COMMANDS.items()}
_SPELLINGS |= _table("− - ± +- ∓ -+ · . × * ≤ <= ≥ >= ≠ != ≃ ~ ∼ ~ ≈ ~ ≪ << ≫ >> → -> ⇒ => ∞ oo ∂ d ′ ' ″ '' … ... ℓ l")
_SPELLINGS |= _table("∫ integral ∏ product ∧ and ∨ or √ sqrt ⟨ < ⟩ > ‖ || ⌊ floor( ⌋ ) ⌈ ceil( ⌉ ) – - — -- ’ '")
_SPELLINGS |= dict.fromkeys("“”", '"') | dict.fromkeys("⎧⎨⎪⎩", "|") | {"ß": "ss", "ø": "o", "\xa0": "\xa0"}


def in_font(text: str, font: str) -> str:
    """Unicode has a few of these letters under older names, and some not at all."""

    def letter(character: str) -> str:
        name = re.sub(r"^(LATIN|GREEK) |LETTER ", "", unicodedata.name(character, ""))
        for full in (f"MATHEMATICAL {font} {name}", f"{font.replace('FRAKTUR', 'BLACK-LETTER')} {name}"):
            try:
                return unicodedata.lookup(full)
            except KeyError:
                continue
        return character

    return "".join(map(letter, text))


def in_ascii(text: str) -> str:
    """Greek by name, letters without their accents, and what is left by its code."""

    def spelt(match: re.Match[str]) -> str:
        bare = "".join(x for x in unicodedata.normalize("NFD", match[0]) if not unicodedata.combining(x))
        return _SPELLINGS.get(match[0], bare if bare.isascii() else code(match[0]))

    return re.sub(r"[^\x00-\x7f]", spelt, text)


def columns(text: str) -> int:
    """A combining mark takes no column, and an ideograph two."""
    widths = (2 if unicodedata.east_asian_width(x) in "WF" else 1 for x in text if not unicodedata.combining(x))
    return sum(widths)
