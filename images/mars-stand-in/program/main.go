// Command program is a stand-in for Mars, for which no public image can be assumed. Under the names of Mars's
// commands it reads the variables that Mars reads and no others, and fails where Mars would misbehave.
//
// mars-scheduler, mars-web and "mars-worker -layout 0.6" follow Mars 0.6. mars-supervisor and mars-worker
// follow Mars 0.10. "mars-stand-in -web URL -workers N" is a client.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("Mars stand-in: ")
	if err := run(filepath.Base(os.Args[0])); err != nil {
		log.Fatal(err)
	}
}

func run(command string) error {
	webPort := flag.Int("w", 0, "the supervisor's web port")
	layout := flag.String("layout", "0.10", "the Mars release that a worker follows: 0.6 or 0.10")
	web := flag.String("web", "", "the client's way in: the URL of a web service or a supervisor")
	workers := flag.Int("workers", 1, "how many workers the client waits for")
	flag.Parse()
	if command == "mars-stand-in" {
		return runClient(*web, *workers)
	}

	older := command == "mars-scheduler" || command == "mars-web" || *layout == "0.6"
	self, err := discover(os.Getenv, older)
	if err != nil {
		return err
	}
	switch command {
	case "mars-scheduler":
		return runScheduler(self.endpoint())
	case "mars-supervisor":
		return runScheduler(self.endpoint(), address{self.host, strconv.Itoa(*webPort)}.endpoint())
	case "mars-web":
		return runWeb(self)
	case "mars-worker":
		return runWorker(self)
	default:
		return fmt.Errorf("no command is named %s", command)
	}
}
