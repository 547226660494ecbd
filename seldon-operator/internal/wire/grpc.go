package wire

import (
	"encoding/binary"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// GRPCContentType marks a gRPC call.
const GRPCContentType = "application/grpc"

const (
	grpcStatus  = "Grpc-Status"
	grpcMessage = "Grpc-Message"
	grpcDetails = "Grpc-Status-Details-Bin"
	// A frame starts with a flag for compression and a 4-byte length.
	framePrefix = 5
	// Every request about a model has the model's name as its first field.
	nameField protowire.Number = 1
)

// IsGRPC tells the two protocols apart.
func IsGRPC(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("Content-Type"), GRPCContentType)
}

// GRPCReply answers a unary call.
func GRPCReply(message proto.Message) *Reply {
	frame, err := Frame(message)
	if err != nil {
		return ErrorReply(err, true, nil)
	}
	return grpcReply(frame, codes.OK, "")
}

func grpcReply(frame []byte, code codes.Code, message string) *Reply {
	header := http.Header{"Content-Type": {GRPCContentType}, grpcStatus: {strconv.Itoa(int(code))}}
	if message != "" {
		header.Set(grpcMessage, percentEncode(message))
	}
	return &Reply{Status: http.StatusOK, Header: header, Body: frame}
}

// Frame encodes one message.
func Frame(message proto.Message) ([]byte, error) {
	frame, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, framePrefix, 256), message)
	if err != nil {
		return nil, err
	}
	return withLength(frame), nil
}

func withLength(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-framePrefix))
	return frame
}

// Unframe decodes one plain frame.
func Unframe(frame []byte, message proto.Message) error {
	if len(frame) < framePrefix {
		return BadRequest.Errorf("there is no gRPC message")
	}
	if err := proto.Unmarshal(frame[framePrefix:], message); err != nil {
		return BadRequest.Errorf("the gRPC message can't be read: %v", err)
	}
	return nil
}

// plainFrame checks that body is one frame, and undoes gzip up to limit bytes.
func plainFrame(body []byte, limit int64, charge func(int) error) ([]byte, error) {
	if len(body) < framePrefix || int64(binary.BigEndian.Uint32(body[1:])) != int64(len(body)-framePrefix) {
		return nil, BadRequest.Errorf("the body is not one gRPC message")
	}
	if body[0] == 0 {
		return body, nil
	}
	frame, err := gunzip(make([]byte, framePrefix), body[framePrefix:], limit, charge)
	if err != nil {
		return nil, err
	}
	return withLength(frame), nil
}

// ReadFrame reads the next frame of a stream, without its gzip. It gives io.EOF at the end.
func ReadFrame(stream io.Reader, limit int64) ([]byte, error) {
	prefix := make([]byte, framePrefix)
	if _, err := io.ReadFull(stream, prefix); err != nil {
		return nil, err
	}
	length := int64(binary.BigEndian.Uint32(prefix[1:]))
	frame, err := readAll(prefix, io.LimitReader(stream, length), length, limit, free)
	if err != nil {
		return nil, err
	}
	return plainFrame(frame, limit, free)
}

// ModelName reads the name in a plain frame, and skips over the rest.
func ModelName(frame []byte) (name string) {
	_ = eachField(frame, func(number protowire.Number, kind protowire.Type, value []byte) {
		if number == nameField && kind == protowire.BytesType {
			name, _ = protowire.ConsumeString(value)
		}
	})
	return name
}

// WithModelName names the model in a plain frame. Of a repeated field the last counts, so it only appends.
func WithModelName(frame []byte, name string) ([]byte, error) {
	// A field that is cut short would swallow the name, and leave the caller's own in force.
	if err := eachField(frame, func(protowire.Number, protowire.Type, []byte) {}); err != nil {
		return nil, BadRequest.Errorf("the gRPC message can't be read: %v", err)
	}
	return withLength(protowire.AppendString(protowire.AppendTag(slices.Clip(frame), nameField, protowire.BytesType), name)), nil
}

func eachField(frame []byte, visit func(protowire.Number, protowire.Type, []byte)) error {
	for rest := frame[framePrefix:]; len(rest) > 0; {
		number, kind, length := protowire.ConsumeField(rest)
		if length < 0 {
			return protowire.ParseError(length)
		}
		_, _, tagLength := protowire.ConsumeTag(rest)
		visit(number, kind, rest[tagLength:length])
		rest = rest[length:]
	}
	return nil
}
