"""English words that turn up in people's names and in the names of accounts."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ROLES = _words("""
    account accounts admin administrator agent ai anonymous api app assistant automation billing bot
    care center centre client contact customer customers deleted department desk dev engineer
    engineering ghost gmbh guest help helpdesk inc info it lead llc ltd manager noreply office
    operations operator ops reply root sales security service services staff success support system
    team tech technical test unknown user visitor web
""")
"""An account with one of these in its name may be a company's, not a person's."""

PARTICLES = _words("van von der den de del della di da dos das du la le el al bin ibn ter")

FILLERS = PARTICLES | _words("""
    the and of for no dr mr mrs ms mx prof jr sr ii iii phd md she her he him his they them
""")
"""Titles and particles, which identify nobody."""

MONTHS = _words("jan mar april may june august")

ORDINARY = MONTHS | _words("""
    amber angel art ash autumn baker ball banks bar bear bell berry best bill bird bishop black
    block blue bond book box brain branch bridge brook brooks brown buck bud bush butler buy call
    can carol case cash chance chase check cherry chin chip christian chuck church clay cliff close
    cloud code content cook cool core crane cross crystal dale data dawn day days dean deep don dot
    drew duke early earl east english even ever fair faith fan fast field fields file fine fish
    fisher flag flood flower ford forest foster fox frank free french friday frost gates gay gene
    german glass gold golden good grace grant gray green grey guy hall hand hang hardy harsh hay
    hazel head heath hill holly home hope house hunt hunter input iris ivy jack jade job jobs joy
    judge just key keys king kit knight lake lamb lance land lane large last law lee light lily
    line link list little lock long lord love low luck lucky main major man march mark marks marsh
    mason master mate max mercy miles mills min mine mode monday money moon more name new news nice
    nick night noble north not now olive one owner page pages park parks pat patch patience pay
    pearl penny per person pierce pin ping plan pool pope port porter post power powers price
    prince quick rain ran random ray read ready real red reed rice rich ring river rob robin rock
    rod role rose ruby run rush rusty sage salt sandy say see self sharp shell short sim sky small
    smart snow son song soon south spring star steel sterling still stone storm story street strong
    sue summer sun sunday sunny swift tab tag tan text than that then ticket time tin tom top track
    true type wade wait walker wall ward warn waters way weeks well wells west white wild will
    win winter wise wolf wood woods word work worth you young
""")
"""Names that are also words, and so are hidden only where they are used as names."""
