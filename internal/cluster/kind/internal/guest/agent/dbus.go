package main

import (
	"encoding/binary"
	"errors"
	"io"
)

// The little of the D-Bus wire format that logind needs, for little-endian machines:
// https://dbus.freedesktop.org/doc/dbus-specification.html#message-protocol
const (
	replyMessage  = 2
	signalMessage = 4

	pathField        = 1
	interfaceField   = 2
	memberField      = 3
	replyToField     = 5
	destinationField = 6
	signatureField   = 8
	descriptorsField = 9

	// A message begins with four bytes, its body's length, its serial and its fields' length.
	fixedHeader = 16
)

type message struct {
	raw    []byte
	serial uint32
	// texts holds the header fields that are strings.
	texts map[byte]string
}

// field is a header field with its value encoded.
type field struct {
	code      byte
	signature string
	value     []byte
}

func readMessage(r io.Reader) (message, error) {
	raw := make([]byte, fixedHeader)
	if _, err := io.ReadFull(r, raw); err != nil {
		return message{}, err
	}
	if raw[0] != 'l' {
		return message{}, errors.New("not a little-endian D-Bus message")
	}
	numberAt := func(at int) int { return int(binary.LittleEndian.Uint32(raw[at:])) }
	fieldsEnd := fixedHeader + numberAt(12)
	raw = append(raw, make([]byte, align(fieldsEnd, 8)+numberAt(4)-fixedHeader)...)
	if _, err := io.ReadFull(r, raw[fixedHeader:]); err != nil {
		return message{}, err
	}
	m := message{raw: raw, serial: uint32(numberAt(8)), texts: map[byte]string{}}
	for at := fixedHeader; at < fieldsEnd; at = align(at, 8) {
		code, kind := raw[at], raw[at+2]
		switch at += 4; kind {
		case 's', 'o':
			m.texts[code] = string(raw[at+4:][:numberAt(at)])
			at += 4 + numberAt(at) + 1
		case 'g':
			at += 1 + int(raw[at]) + 1
		default:
			at += 4
		}
	}
	return m, nil
}

func (m message) reply(bodySignature string, body []byte, fields ...field) []byte {
	return encode(replyMessage, bodySignature, body, append(fields, field{replyToField, "u", number(m.serial)})...)
}

func encode(kind byte, bodySignature string, body []byte, fields ...field) []byte {
	var header []byte
	for _, f := range append(fields, field{signatureField, "g", signature(bodySignature)}) {
		header = append(append(append(pad(header, 8), f.code), signature(f.signature)...), f.value...)
	}
	out := []byte{'l', kind, 0, 1}
	// Nothing replies to these messages, so they can share a serial.
	for _, n := range []int{len(body), 1, len(header)} {
		out = append(out, number(uint32(n))...)
	}
	return append(pad(append(out, header...), 8), body...)
}

func number(n uint32) []byte { return binary.LittleEndian.AppendUint32(nil, n) }

func text(s string) []byte { return append(number(uint32(len(s))), s+"\x00"...) }

func signature(s string) []byte { return append([]byte{byte(len(s))}, s+"\x00"...) }

func align(n, to int) int { return (n + to - 1) / to * to }

func pad(data []byte, to int) []byte {
	return append(data, make([]byte, align(len(data), to)-len(data))...)
}
