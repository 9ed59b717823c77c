"""Small PDFs, written out object by object."""


def pdf(*sheets, title=None, links=None, trailer=""):
    """Each sheet is a list of lines. `links` maps a line to the URL that an annotation gives it."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica"]
    objects[2] += "/Encoding/WinAnsiEncoding>>"
    objects.append(f"<</Title<FEFF{title.encode('utf-16-be').hex()}>>>" if title else "<<>>")
    kids = []
    for lines in sheets:
        placed = [(line, 760 - 30 * row) for row, line in enumerate(lines)]
        drawn = "".join(
            f"BT/F 11 Tf 50 {y} Td<{line.encode('cp1252').hex()}>Tj ET\n" for line, y in placed
        )
        annotations = "".join(
            f"<</Subtype/Link/Rect[45 {y - 4} 560 {y + 13}]/A<</S/URI/URI({links[line]})>>>>"
            for line, y in placed
            if line in (links or {})
        )
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {len(objects)} 0 R"
            f"/Resources<</Font<</F 3 0 R>>>>/Annots[{annotations}]>>"
        )
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>"
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R/Info 4 0 R{trailer}>>\n"
        f"startxref\n{len(body)}\n%%EOF\n"
    ).encode()


def encrypted(*sheets):
    """No password opens it."""
    keys = f"/O<{'ab' * 32}>/U<{'cd' * 32}>"
    return pdf(*sheets, trailer=f"/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>/ID[<01><01>]")
