# A stand-in for Mars, not Mars: it finds its peers by Mars's rules, and computes next to nothing.
tag: "1"
base: debian
binaries:
  - package: images/mars-stand-in/program
    path: /usr/local/bin/mars-stand-in
links:
  /usr/local/bin/mars-scheduler: mars-stand-in
  /usr/local/bin/mars-supervisor: mars-stand-in
  /usr/local/bin/mars-web: mars-stand-in
  /usr/local/bin/mars-worker: mars-stand-in
