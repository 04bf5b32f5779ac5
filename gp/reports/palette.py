"""The colours of every picture. In a page each becomes the CSS variable of its name."""

INK = "#1c2430"
MUTED = "#5d6877"
RULE = "#dde2e9"
PAPER = "#ffffff"
BLUE = "#1f5fae"
ORANGE = "#c8560f"
GREEN = "#1a7f5a"
PURPLE = "#8250b8"
ROSE = "#bd3572"
OLIVE = "#857400"
BLUE_TINT = "#cfe2fa"
ORANGE_TINT = "#fde9d7"
GREEN_TINT = "#dcf3e7"
PURPLE_TINT = "#ebe0f8"

SERIES = (BLUE, ORANGE, GREEN, PURPLE, ROSE, OLIVE)

VARIABLES = {
    colour: name.lower().replace("_", "-")
    for name, colour in dict(globals()).items()
    if name.isupper() and isinstance(colour, str)
}
