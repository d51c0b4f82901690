// A service with a goroutine for each connection: shop CERTIFICATE KEY [POSTGRES_FOLDER]. It prints its plain port and
// its port for TLS, and then a line for each request. /relay makes two requests by TLS from other goroutines, of
// itself or of the site in its query.
package main

import (
	"crypto/tls"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	_ "github.com/lib/pq"
)

var (
	database *sql.DB
	site     string
	client   = http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
)

//go:noinline
func loadCustomer(number int) {
	var name string
	database.QueryRow("select relname from pg_class where oid = $1 and relname <> 'hunter2'", number).Scan(&name)
}

//go:noinline
func waitForStock() {
	time.Sleep(200 * time.Millisecond)
}

//go:noinline
func waitForNothing() {
	time.Sleep(50 * time.Millisecond)
}

func relay(served *http.Request) {
	upstream := served.URL.RawQuery
	if upstream == "" {
		upstream = site
	}
	request, _ := http.NewRequest("GET", upstream+"/other", nil)
	request.Header.Set("traceparent", served.Header.Get("traceparent"))
	response, err := client.Do(request)
	if err != nil {
		panic(err)
	}
	io.Copy(io.Discard, response.Body)
	response.Body.Close()
}

func serve(out http.ResponseWriter, request *http.Request) {
	status := 200
	switch request.URL.Path {
	case "/orders":
		for number := 0; number < 100; number++ {
			loadCustomer(number)
		}
	case "/relay":
		relay(request)
		relay(request)
	case "/slow":
		waitForStock()
	case "/other":
		waitForNothing()
	case "/fail":
		status = 500
	}
	fmt.Println("GET", request.URL.Path, status)
	out.WriteHeader(status)
	out.Write(make([]byte, 100000))
}

func main() {
	if len(os.Args) > 3 {
		database, _ = sql.Open("postgres", "user=postgres sslmode=disable host="+os.Args[3])
	}
	plain, _ := net.Listen("tcp", "127.0.0.1:0")
	secure, _ := net.Listen("tcp", "127.0.0.1:0")
	site = "https://" + secure.Addr().String()
	fmt.Println(plain.Addr().(*net.TCPAddr).Port, secure.Addr().(*net.TCPAddr).Port, "\nready")
	go http.ServeTLS(secure, http.HandlerFunc(serve), os.Args[1], os.Args[2])
	panic(http.Serve(plain, http.HandlerFunc(serve)))
}
