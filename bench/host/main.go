package host

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// Main is a benchmark's main: it reads the flags into options, builds beacon, and runs until done or interrupted.
func Main(options any, run func(ctx context.Context, binary string) error, about ...kong.Option) {
	command := kong.Parse(options, about...)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	binary, remove, err := build(ctx)
	if err == nil {
		err = run(ctx, binary)
		remove()
	}
	stop()
	command.FatalIfErrorf(err)
}
