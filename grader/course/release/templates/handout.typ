#let horizontalrule = line(length: 100%, stroke: 0.4pt)
#set document(title: [$title$], date: none)
#set page(paper: "a4", margin: (x: 2.5cm, y: 2.5cm), footer: context [
  #set text(size: 8.5pt, fill: luma(90))
  $subtitle$ #h(1fr) #counter(page).display()
])
#set text(size: 11pt, lang: "en")
#set table(stroke: (_, row) => (bottom: if row == 0 { 0.6pt } else { 0.3pt + luma(190) }), inset: 5pt)
// A long table may run over the page.
#show figure.where(kind: table): it => context {
  set block(breakable: measure(it.body).height > 12cm)
  it
}
#set figure(numbering: none)
#show table.cell: set align(left)
#show raw.where(block: false): it => if it.text.len() < 32 { box(it) } else { it }
#show raw.where(block: true): it => block(fill: luma(246), inset: 6pt, width: 100%, text(size: 7pt, it))
#show math.equation.where(block: false): box
// An equation that would run off the page is scaled to the text width.
#show math.equation.where(block: true): it => layout(region => {
  let width = measure(it).width
  if width <= region.width + 2cm { return align(center, block(width: 100%, it)) }
  scale(region.width / width * 100%, reflow: true, box(width: width, it))
})
#show heading.where(level: 2): it => block(
  above: 1.8em, below: 0.9em, sticky: true, width: 100%, stroke: (bottom: 0.5pt), inset: (bottom: 5pt),
  text(size: 13pt, it.body),
)
#show heading.where(level: 3): set block(above: 1.4em)

#align(center)[
  #text(size: 18pt, weight: "bold")[$title$]

  $subtitle$
]
#v(1em)

$body$
