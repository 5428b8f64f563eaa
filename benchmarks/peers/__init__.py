"""The benchmark of cv-grader against four other graders, its peers. docs/peers.md has the method."""
