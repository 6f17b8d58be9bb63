package bee

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Engine is a program that reads a prompt and prints an answer.
type Engine struct {
	Command []string
	Timeout time.Duration
	Stderr  io.Writer
}

// ParseCommand splits a command at its spaces, but for those within quotes. Nothing else in it has a meaning.
func ParseCommand(command string) (words []string, _ error) {
	var word []rune
	var quote rune
	for _, r := range command + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, word = r, append([]rune{}, word...) // "" is a word
		case quote != 0 || !unicode.IsSpace(r):
			word = append(word, r)
		case word != nil:
			words, word = append(words, string(word)), nil
		}
	}
	if quote != 0 || len(words) == 0 {
		return nil, errors.New("it must be a program and its arguments, with every quote closed")
	}
	_, err := exec.LookPath(words[0])
	return words, err
}

// name leaves out the folder and the arguments, which are the owner's business.
func (e Engine) name() string { return filepath.Base(e.Command[0]) }

// maxAnswer is how much of an engine's output is read.
const maxAnswer = 256 << 10

type capped struct{ kept bytes.Buffer }

func (c *capped) Write(p []byte) (int, error) {
	c.kept.Write(p[:min(len(p), maxAnswer-c.kept.Len())])
	return len(p), nil
}

func (e Engine) run(ctx context.Context, prompt string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	var output capped
	command := exec.CommandContext(ctx, e.Command[0], e.Command[1:]...)
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = strings.NewReader(prompt), &output, e.Stderr, time.Second
	command.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "BEACON_") })
	if err := command.Run(); ctx.Err() != nil {
		return "", fmt.Errorf("the engine was stopped, having taken more than %s", e.Timeout)
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("the engine failed: %w", err)
	}
	answer := strings.TrimSpace(strings.ToValidUTF8(output.kept.String(), "\uFFFD"))
	if answer == nothing {
		return "", nil
	}
	return answer, nil
}

// clip shortens a text to a number of bytes, and shows that it did.
func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
