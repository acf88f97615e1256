// Package xscreen reads the screen of a session's X server, and works its pointer and keyboard.
//
// That server is in the jail with the browser, so it is not trusted. X libraries allocate whatever
// a reply's header asks for; these few requests are written out so that every length is bounded.
package xscreen

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"sync"
)

// Screen is one connection. One goroutine may call Next while others send input.
type Screen struct {
	Width, Height int

	in           *bufio.Reader
	root, damage uint32
	// These are the extensions' opcodes.
	testing, damaging byte
	// dirty says that the screen has changed since it was last read.
	dirty   bool
	reply   []byte
	picture *image.YCbCr
	// keys are by keysym.
	keys map[uint32]key

	mu  sync.Mutex
	out io.Writer
	// turned is the part of the wheel's turn that has not yet made a notch.
	turned [2]float64
}

const (
	maxSide  = 4096
	maxReply = 4 * maxSide * maxSide
)

var errUnexpected = errors.New("the X server's answer is not as expected")

func u16(from []byte) int    { return int(binary.LittleEndian.Uint16(from)) }
func u32(from []byte) uint32 { return binary.LittleEndian.Uint32(from) }

// Open takes a new connection to a server that has no authorisation.
func Open(conn io.ReadWriter) (*Screen, error) {
	s := &Screen{in: bufio.NewReader(conn), out: conn, dirty: true}
	firstKey, lastKey, err := s.greet()
	if err == nil {
		s.testing, err = s.extension("XTEST")
	}
	if err == nil {
		s.damaging, err = s.extension("DAMAGE")
	}
	if err == nil {
		err = s.readKeyboard(firstKey, lastKey)
	}
	if err == nil {
		const queryVersion, create, whenNotEmpty = 0, 1, 3
		if _, err = s.call(s.damaging, queryVersion, uint32(1), uint32(1)); err == nil {
			err = s.send(s.damaging, create, s.damage, s.root, uint32(whenNotEmpty))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the screen: %w", err)
	}
	s.picture = image.NewYCbCr(image.Rect(0, 0, s.Width, s.Height), image.YCbCrSubsampleRatio420)
	return s, nil
}

func (s *Screen) greet() (firstKey, lastKey byte, err error) {
	head := make([]byte, 8)
	if _, err = s.out.Write([]byte{'l', 0, 11, 0, 0, 0, 0, 0, 0, 0, 0, 0}); err == nil {
		_, err = io.ReadFull(s.in, head)
	}
	setup := make([]byte, 4*u16(head[6:]))
	if err == nil {
		_, err = io.ReadFull(s.in, setup)
	}
	if err != nil || head[0] != 1 || len(setup) < 32 {
		return 0, 0, errors.Join(err, errUnexpected)
	}
	// The first screen follows the vendor's name and the pixel formats.
	screen := setup[min(len(setup), 32+(u16(setup[16:])+3)&^3+8*int(setup[21])):]
	if len(screen) < 24 {
		return 0, 0, errUnexpected
	}
	s.damage, s.root, s.Width, s.Height = u32(setup[4:]), u32(screen), u16(screen[20:]), u16(screen[22:])
	if max(s.Width, s.Height) > maxSide {
		return 0, 0, errUnexpected
	}
	return setup[26], setup[27], nil
}

func (s *Screen) extension(name string) (opcode byte, err error) {
	const queryExtension = 98
	answer, err := s.call(queryExtension, 0, uint32(len(name)), []byte(name))
	if err != nil || answer[8] == 0 {
		return 0, errors.Join(err, fmt.Errorf("it has no %s extension", name))
	}
	return answer[9], nil
}

func (s *Screen) send(opcode, detail byte, fields ...any) error {
	request := []byte{opcode, detail, 0, 0}
	for _, field := range fields {
		request, _ = binary.Append(request, binary.LittleEndian, field) // all are of a fixed size
	}
	request = append(request, make([]byte, -len(request)&3)...)
	binary.LittleEndian.PutUint16(request[2:], uint16(len(request)/4))
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(request)
	return err
}

// call's answer is valid until the next.
func (s *Screen) call(opcode, detail byte, fields ...any) (answer []byte, err error) {
	for err = s.send(opcode, detail, fields...); err == nil && answer == nil; {
		answer, err = s.receive()
	}
	return answer, err
}

// receive reads one message, and returns it if it is a reply. Any event is taken for a change to the screen.
func (s *Screen) receive() ([]byte, error) {
	head := make([]byte, 32)
	switch _, err := io.ReadFull(s.in, head); {
	case err != nil:
		return nil, err
	case head[0] == 0:
		return nil, fmt.Errorf("the X server refused the request %d with the error %d", head[10], head[1])
	case head[0] != 1:
		s.dirty = true
		return nil, nil
	case u32(head[4:]) > maxReply/4:
		return nil, errUnexpected
	}
	s.reply = append(append(s.reply[:0], head...), make([]byte, 4*u32(head[4:]))...)
	_, err := io.ReadFull(s.in, s.reply[32:])
	return s.reply, err
}

// Next waits until the screen differs from its last picture, and gives a new one as JPEG.
func (s *Screen) Next() ([]byte, error) {
	for !s.dirty {
		if _, err := s.receive(); err != nil {
			return nil, err
		}
	}
	s.dirty = false
	const subtract, getImage, zPixmap = 3, 73, 2
	if err := s.send(s.damaging, subtract, s.damage, uint64(0)); err != nil {
		return nil, err
	}
	answer, err := s.call(getImage, zPixmap, s.root, uint32(0), uint16(s.Width), uint16(s.Height), ^uint32(0))
	if err != nil || len(answer) != 32+4*s.Width*s.Height {
		return nil, errors.Join(err, errUnexpected)
	}
	s.convert(answer[32:])
	var file bytes.Buffer
	err = jpeg.Encode(&file, s.picture, &jpeg.Options{Quality: 80})
	return file.Bytes(), err
}

// convert takes pixels of blue, green, red and a spare byte.
func (s *Screen) convert(pixels []byte) {
	p := s.picture
	for y := range s.Height {
		for x := range s.Width {
			pixel := pixels[4*(y*s.Width+x):][:3]
			luma, blue, red := color.RGBToYCbCr(pixel[2], pixel[1], pixel[0])
			if p.Y[y*p.YStride+x] = luma; (x|y)&1 == 0 {
				p.Cb[y/2*p.CStride+x/2], p.Cr[y/2*p.CStride+x/2] = blue, red
			}
		}
	}
}
